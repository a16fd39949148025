#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace culprit::build {

/// What an artifact's folder may hold. QEMU needs the kernel, the disk or both.
namespace artifact {
inline constexpr auto kernel = "kernel";
inline constexpr auto disk = "disk.img";
inline constexpr auto initrd = "initrd";
inline constexpr auto modules = "modules";  ///< What /lib/modules/VERSION holds.
inline constexpr auto symbols = "symbols";  ///< As System.map: "ADDRESS TYPE NAME" on each line.
inline constexpr auto sources = "sources";  ///< "FUNCTION SOURCE-FILE" on each line.
inline constexpr auto config = "config";
}  // namespace artifact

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

  /// Takes `folder` away and returns its digest. Hard links, and symbolic ones to files that lie
  /// beside `folder`, become copies.
  std::string add(const std::filesystem::path& folder) const;

  /// Copies a ready-made artifact folder, disk image or kernel; a file's first bytes tell which.
  /// Throws model::InputError if it is missing or empty.
  std::string add_ready_made(const std::filesystem::path& path) const;

  /// Removes the least recently used, but none of `keep`, until the rest fit into `max_bytes`.
  Trimmed trim(std::uint64_t max_bytes, const std::set<std::string>& keep = {}) const;

 private:
  std::filesystem::path folder_;
};

/// How the kernel configs in two artifact folders differ, as lines like "CONFIG_FOO: n -> y".
/// Empty unless both have one.
std::vector<std::string> config_changes(const std::filesystem::path& before,
                                        const std::filesystem::path& after);

}  // namespace culprit::build
