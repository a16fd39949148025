#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "build/build.h"
#include "build/builder.h"
#include "build/diagnosis.h"
#include "history/checkout.h"
#include "vm/host/process.h"

namespace culprit::build {

/// Ends a build early.
class Stopped : public std::runtime_error {
 public:
  explicit Stopped(Setback setback)
      : std::runtime_error("the build stopped"), setback_(std::move(setback)) {}
  const Setback& setback() const { return setback_; }

 private:
  Setback setback_;
};

/// One build, as its recipe sees it: a checked-out commit, and a way to run steps in it.
class Job {
 public:
  Job(const Request& request, const Builder& builder, const history::Checkout& checkout,
      bool clean);

  const Request& request() const { return *request_; }
  const Builder& builder() const { return *builder_; }
  /// The tree holds only the commit's files; a recipe must drop the objects that it keeps
  /// elsewhere.
  bool clean() const { return clean_; }
  /// How many compilers to run at once.
  unsigned parallelism() const;

  /// Runs a step in the tree, with the build's environment, log and deadline, and returns its
  /// standard output. Throws Stopped if it fails.
  std::string run(std::string_view what, vm::Command command) const;

  /// Copies a file that the build should have made into the artifact. Throws Stopped without it.
  void deliver(const std::filesystem::path& file, const std::string& name) const;

  const std::vector<history::TrackedFile>& files();
  /// Of the names and contents of the tracked files that `selects` picks.
  std::string digest_of_files(const std::function<bool(const std::string&)>& selects);

 private:
  const Request* request_;
  const Builder* builder_;
  const history::Checkout* checkout_;
  bool clean_;
  std::chrono::steady_clock::time_point deadline_;
  std::vector<history::TrackedFile> files_;
};

/// The environment that makes ccache hit across commits and builders; empty without ccache.
std::map<std::string, std::string> ccache_environment(const Builder& builder);

}  // namespace culprit::build
