#include "machine/working_copy.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <ranges>
#include <vector>

#include "model/errors.h"
#include "vm/host/process.h"

namespace culprit::machine {
namespace {

namespace fs = std::filesystem;

/// A block of runs has up to three artifacts, and each may have a folder from `prepare`.
constexpr std::size_t copies_kept = 8;

/// It holds no file if another run has the copy.
vm::Descriptor try_to_lock(const fs::path& copy) {
  vm::Descriptor lock = vm::Descriptor::open(copy.string() + ".lock", O_CREAT | O_RDWR);
  return ::flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? vm::Descriptor()
                                                                                : std::move(lock);
}

void remove_oldest_copies(const fs::path& copies) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_use;
  for (const fs::directory_entry& entry : fs::directory_iterator(copies)) {
    if (std::error_code gone; entry.is_directory(gone)) {
      by_use.emplace(fs::last_write_time(entry.path().string() + ".lock", gone), entry.path());
    }
  }
  for (const auto& [used, copy] : by_use | std::views::drop(copies_kept)) {
    if (const vm::Descriptor lock = try_to_lock(copy); lock.number() >= 0) {
      vm::remove_tree(copy);
    }
  }
}

/// Empty if there is no such file. A write gives a copy another time than its original's.
std::string stamp_of(const fs::path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    return {};
  }
  return S_ISDIR(status.st_mode) ? fmt::to_string(status.st_mode)
                                 : fmt::format("{} {} {}.{}", status.st_mode, status.st_size,
                                               status.st_mtime, status.st_mtim.tv_nsec);
}

void remove_changes(const fs::path& original, const fs::path& copy) {
  const std::vector<fs::path> names(fs::directory_iterator(copy), {});
  for (const fs::path& name : names) {
    if (stamp_of(name) != stamp_of(original / name.filename())) {
      vm::remove_tree(name);
    } else if (fs::is_directory(fs::symlink_status(name))) {
      remove_changes(original / name.filename(), name);
    }
  }
}

void copy_what_is_missing(const fs::path& original, const fs::path& copy) {
  std::vector<fs::path> missing;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(original)) {
    if (fs::path there = copy / entry.path().lexically_relative(original);
        stamp_of(there).empty()) {
      missing.push_back(std::move(there));
    }
  }
  if (missing.empty()) {
    return;
  }
  const vm::Output output = vm::run({.arguments = {"cp", "-RPuT", "--preserve=mode,timestamps",
                                                   "--reflink=auto", "--", original, copy}});
  if (!output.exit.ok()) {
    throw model::HostError(
        fmt::format("cannot copy {} for a run: {}", original.string(), output.err));
  }
  // Or the run would share the disk with writing them out.
  constexpr std::uintmax_t large = 1U << 20U;
  for (const fs::path& file : missing) {
    if (fs::is_regular_file(fs::symlink_status(file)) && fs::file_size(file) > large) {
      ::fdatasync(vm::Descriptor::open(file, O_RDONLY).number());
    }
  }
}

}  // namespace

WorkingCopy::WorkingCopy(const fs::path& original, const fs::path& cache) {
  const fs::path copies = fs::absolute(cache) / "copies";
  fs::create_directories(copies);
  for (int number = 0; lock_.number() < 0; ++number) {
    path_ = copies / fmt::format("{}.{}", original.filename().string(), number);
    lock_ = try_to_lock(path_);
  }
  ::futimens(lock_.number(), nullptr);
  if (fs::is_directory(fs::symlink_status(path_))) {
    fs::permissions(path_, fs::perms::owner_all, fs::perm_options::add);
    remove_changes(original, path_);
  } else {
    fs::remove(path_);
    fs::create_directory(path_);
    remove_oldest_copies(copies);
  }
  copy_what_is_missing(original, path_);
}

}  // namespace culprit::machine
