#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "build/root.h"
#include "config/build_settings.h"
#include "vm/host/process.h"

namespace culprit::build {

/// The programs that a build can run: the host's, or those of build.root. `build` must outlive it.
class Toolchain {
 public:
  /// Throws model::InputError for a root that does not work.
  explicit Toolchain(const config::Build& build);

  const std::optional<Root>& root() const { return root_; }

  /// With build.env over the command's own, without the shell's, and inside the root if there is
  /// one.
  vm::Output run(vm::Command command, const vm::Capture& capture = {}) const;

  /// The program's real path. ccache's links that stand in for compilers are passed over.
  std::optional<std::filesystem::path> find(const std::string& program) const;

  // A `compiler` is a piece of shell: a program, perhaps with options or behind another.

  /// The first line of what --version prints. Throws model::InputError if it does not run.
  std::string version_of(const std::string& compiler) const;
  /// Of those of its words that are scripts, which can change under one version; empty if none is.
  std::string digest_of_wrappers(const std::string& compiler) const;
  bool accepts(const std::string& compiler, const std::string& option,
               const std::string& source = {}) const;
  /// A compiler that was made for kernels alone has no C library.
  bool makes_programs(const std::string& compiler) const;

 private:
  const config::Build* build_;
  std::optional<Root> root_;
};

}  // namespace culprit::build
