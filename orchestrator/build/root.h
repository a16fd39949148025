#pragma once

#include <filesystem>
#include <string>

#include "vm/host/process.h"

namespace culprit::build {

/// Another distribution's root file system, in which builds run without privileges.
class Root {
 public:
  /// `source` is a folder, or an archive, which is unpacked once into the user's cache folder.
  /// Throws model::InputError if it holds no system, or if no program can be run in it.
  explicit Root(const std::filesystem::path& source);

  /// Of its contents.
  const std::string& digest() const { return digest_; }

  /// `command` with the root's programs, libraries and /etc, and the host's other folders.
  vm::Command enter(vm::Command command) const;

 private:
  std::filesystem::path folder_;
  std::string digest_;
};

}  // namespace culprit::build
