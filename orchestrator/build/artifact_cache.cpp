#include "build/artifact_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "build/copy.h"
#include "model/errors.h"
#include "support/digest.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

namespace fs = std::filesystem;

using support::is_digest;

/// Where artifacts wait on their way in or out, on the cache's own file system.
fs::path transit_of(const fs::path& cache) {
  fs::create_directories(cache / "transit");
  return cache / "transit";
}

void sync_contents(const fs::path& folder) {
  const auto sync = [](const fs::path& path) {
    if (fsync(vm::Descriptor::open(path, O_RDONLY).number()) != 0) {
      vm::throw_errno("write " + path.string());
    }
  };
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && (entry.is_regular_file() || entry.is_directory())) {
      sync(entry.path());
    }
  }
  sync(folder);
}

std::uint64_t bytes_on_disk(const fs::path& folder) {
  constexpr std::uint64_t block = 512;
  std::uint64_t bytes = 0;
  std::error_code vanished;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, vanished)) {
    struct stat status{};
    if (lstat(entry.path().c_str(), &status) == 0) {
      bytes += block * static_cast<std::uint64_t>(status.st_blocks);
    }
  }
  return bytes;
}

void remove_abandoned(const fs::path& transit) {
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  for (const fs::directory_entry& entry : fs::directory_iterator(transit)) {
    std::error_code vanished;
    if (entry.last_write_time(vanished) < yesterday && !vanished) {
      vm::remove_tree(entry.path());
    }
  }
}

}  // namespace

ArtifactCache::ArtifactCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

std::optional<std::filesystem::path> ArtifactCache::find(const std::string& digest) const {
  fs::path path = folder_ / digest;
  if (!is_digest(digest) || !fs::is_directory(path)) {
    return std::nullopt;
  }
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return path;
}

std::string ArtifactCache::add(const std::filesystem::path& folder) const {
  std::string digest = support::digest_of_path(folder);
  if (!find(digest)) {
    fs::create_directories(folder_);
    sync_contents(folder);
    std::error_code error;
    fs::rename(folder, folder_ / digest, error);
    if (error == std::errc::cross_device_link) {
      const vm::TemporaryFolder transit(transit_of(folder_));
      copy_sparsely(folder, transit.path() / digest);
      sync_contents(transit.path());
      fs::rename(transit.path() / digest, folder_ / digest, error);
    }
    if (!find(digest)) {  // Losing a race to another builder is no error.
      throw fs::filesystem_error("cannot add an artifact to the cache", folder_, error);
    }
  }
  vm::remove_tree(folder);
  return digest;
}

std::string ArtifactCache::add_ready_made(const std::filesystem::path& path) const {
  if (!(fs::is_regular_file(path) || fs::is_directory(path)) || fs::is_empty(path)) {
    throw model::InputError(fmt::format(
        "{} is missing or empty; give a kernel, a disk image, or a folder with `kernel` or "
        "`disk.img`",
        path.string()));
  }
  const vm::TemporaryFolder transit(transit_of(folder_));
  const fs::path copy = transit.path() / "artifact";
  fs::create_directory(copy);
  if (fs::is_directory(path)) {
    // Entry by entry, so that `kernel` may be a link to /boot.
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (entry.exists()) {
        copy_sparsely(entry.path(), copy / entry.path().filename());
      }
    }
  } else {
    copy_sparsely(path, copy / artifact_name_for(path));
  }
  return add(copy);
}

ArtifactCache::Trimmed ArtifactCache::trim(std::uint64_t max_bytes,
                                           const std::set<std::string>& keep) const {
  struct Entry {
    fs::file_time_type used;
    std::string digest;
    std::uint64_t bytes = 0;
  };
  remove_abandoned(transit_of(folder_));
  Trimmed trimmed;
  std::vector<Entry> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    std::error_code vanished;
    if (const std::string name = entry.path().filename(); is_digest(name)) {
      entries.push_back({entry.last_write_time(vanished), name, bytes_on_disk(entry.path())});
      trimmed.bytes_left += entries.back().bytes;
    }
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (trimmed.bytes_left <= max_bytes || keep.contains(entry.digest)) {
      continue;
    }
    // Renamed first, so that an interrupted removal leaves no half of it to be found.
    const fs::path doomed = folder_ / "transit" / entry.digest;
    vm::remove_tree(doomed);
    std::error_code vanished;
    fs::rename(folder_ / entry.digest, doomed, vanished);
    vm::remove_tree(doomed);
    if (!fs::exists(folder_ / entry.digest)) {
      ++trimmed.removed;
      trimmed.bytes_freed += entry.bytes;
      trimmed.bytes_left -= entry.bytes;
    }
  }
  return trimmed;
}

}  // namespace culprit::build
