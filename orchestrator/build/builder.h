#pragma once

#include <filesystem>
#include <string>

#include "vm/host/files.h"

namespace culprit::build {

/// The folder in which one build after another happens. It is locked while this object lives.
class Builder {
 public:
  /// With `plain_path` it lies elsewhere if make could not cope with the characters of `folder`.
  Builder(const std::filesystem::path& folder, bool plain_path);

  std::filesystem::path tree() const { return folder_ / "tree"; }
  std::filesystem::path work() const { return folder_ / "work"; }
  std::filesystem::path out() const { return folder_ / "out"; }
  std::filesystem::path submodules() const { return folder_ / "submodules"; }
  std::filesystem::path compiler_cache_log() const { return folder_ / "ccache.log"; }
  /// Shared with the builders beside this one.
  std::filesystem::path compiler_cache() const { return folder_.parent_path() / "ccache"; }

  /// The stamp that the last build left with its objects. Taking it means that a build which is cut
  /// short leaves none, and that its half-written objects are never trusted.
  std::string take_stamp() const;
  /// It holds until this host boots again or, with `for_any_host`, everywhere and for good.
  void leave_stamp(const std::string& stamp, bool for_any_host) const;

 private:
  std::filesystem::path folder_;
  vm::Descriptor lock_;
};

}  // namespace culprit::build
