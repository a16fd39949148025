#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "build/artifact.h"

namespace culprit::build {

/// Folders named by the digest of their contents. One that can be found is whole, and several
/// processes may share the cache.
class ArtifactCache {
 public:
  struct Trimmed {
    std::size_t removed = 0;
    std::uint64_t bytes_freed = 0;
    std::uint64_t bytes_left = 0;
  };

  explicit ArtifactCache(std::filesystem::path folder);

  /// The artifact's folder. Finding it counts as using it.
  std::optional<std::filesystem::path> find(const std::string& digest) const;

  /// Takes `folder` away and returns its digest.
  std::string add(const std::filesystem::path& folder) const;

  /// Copies a ready-made artifact folder, disk image or kernel; a file's first bytes tell which.
  /// Throws model::InputError if it is missing or empty.
  std::string add_ready_made(const std::filesystem::path& path) const;

  /// Removes the least recently used, but none of `keep`, until the rest fit into `max_bytes`.
  Trimmed trim(std::uint64_t max_bytes, const std::set<std::string>& keep = {}) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace culprit::build
