#include "machine/cache_entry.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <vector>

#include "support/digest.h"
#include "vm/host/file_lock.h"

namespace culprit::machine {
namespace {

namespace fs = std::filesystem;

fs::path ready_mark(const fs::path& folder) { return folder.string() + ".ready"; }

/// Also records that the entry is in use.
bool touch_ready_mark(const fs::path& folder) {
  return (::utimensat(AT_FDCWD, ready_mark(folder).c_str(), nullptr, 0) == 0 || errno == EACCES) &&
         fs::is_directory(folder);
}

void remove_unused_entries(const fs::path& cache) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::weeks(1);
  std::vector<fs::path> marks;
  for (const auto& found : fs::directory_iterator(cache)) {
    std::error_code gone;
    if (found.path().extension() == ".ready" && found.last_write_time(gone) < long_ago && !gone) {
      marks.push_back(found);
    }
  }
  for (fs::path& mark : marks) {
    if (fs::remove(mark)) {
      vm::remove_tree(mark.replace_extension());
    }
  }
}

}  // namespace

CacheEntry::CacheEntry(const fs::path& cache, std::string_view kind, const model::Facts& key)
    : folder_(fs::absolute(cache) / fmt::format("{}-{}", kind, support::digest_of_facts(key))),
      ready_(touch_ready_mark(folder_)) {
  if (ready_) {
    return;
  }
  lock_ = vm::lock_file(folder_.string() + ".lock");
  ready_ = touch_ready_mark(folder_);
  if (!ready_) {
    fs::remove(ready_mark(folder_));
    remove_unused_entries(cache);
    vm::remove_tree(folder_);
    fs::create_directories(folder_);
  }
}

CacheEntry::~CacheEntry() {
  if (!ready_) {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }
}

void CacheEntry::publish() {
  for (const auto& found : fs::recursive_directory_iterator(folder_)) {
    if (found.is_regular_file() && !found.is_symlink() &&
        ::fsync(vm::Descriptor::open(found, O_RDONLY).number()) != 0) {
      vm::throw_errno("write " + found.path().string());
    }
  }
  vm::publish_file(ready_mark(folder_), "");
  ready_ = true;
}

}  // namespace culprit::machine
