#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "build/build.h"
#include "build/builder.h"
#include "build/compiler_cache.h"
#include "build/diagnosis.h"
#include "build/toolchain.h"
#include "history/checkout.h"
#include "vm/host/process.h"

namespace culprit::build {

/// Ends a build early.
class BuildStopped : public std::runtime_error {
 public:
  explicit BuildStopped(model::BuildResult failure, vm::Exit exit = {})
      : std::runtime_error("the build stopped"), failure_(std::move(failure)), exit_(exit) {}
  /// Of the step that failed, if one did.
  const vm::Exit& exit() const { return exit_; }
  const model::BuildResult& failure() const { return failure_; }

 private:
  model::BuildResult failure_;
  vm::Exit exit_;
};

/// One build, as its recipe sees it: a checked-out commit, and a way to run steps in it.
class Workspace {
 public:
  Workspace(const Request& request, const Builder& builder, const history::Checkout& checkout,
            const Toolchain& toolchain, bool clean);

  const Request& request() const { return *request_; }
  const Builder& builder() const { return *builder_; }
  /// The tree holds only the commit's files; a recipe must drop the objects that it keeps
  /// elsewhere.
  bool clean() const { return clean_; }
  /// How many compilers to run at once.
  unsigned parallelism() const;

  /// Runs a step in the tree, with the build's environment, log and deadline. Throws BuildStopped
  /// if it fails.
  void run(std::string_view what, vm::Command command) const;

  /// Copies a file that the build should have made into the artifact. Throws BuildStopped without
  /// it.
  void deliver(const std::filesystem::path& file, const std::string& name) const;

  /// The text of a file in the tree; empty if there is none.
  std::string read(const std::string& path) const;
  bool mentions(const std::string& path, std::string_view text) const;

  const CompilerCache& compiler_cache() const { return compiler_cache_; }

  const std::vector<history::TrackedFile>& files();
  /// Of the names and contents of the tracked files that `selects` picks.
  std::string digest_of_files(const std::function<bool(const std::string&)>& selects);

 private:
  const Request* request_;
  const Builder* builder_;
  const history::Checkout* checkout_;
  const Toolchain* toolchain_;
  bool clean_;
  CompilerCache compiler_cache_;
  std::chrono::steady_clock::time_point deadline_;
  std::vector<history::TrackedFile> files_;
};

}  // namespace culprit::build
