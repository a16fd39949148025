#include "build/builder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "build/checkout_guard.h"
#include "model/errors.h"
#include "support/digest.h"
#include "vm/host/file_lock.h"

namespace culprit::build {
namespace {

bool suits_make(const std::filesystem::path& path) {
  static const RE2 plain(R"([\w/.+\x80-\xff-]*)", RE2::Latin1);
  return RE2::FullMatch(path.string(), plain);
}

/// A stand-in for `folder` in /var/tmp. Kbuild resolves links, so only the files' place will do.
std::filesystem::path plain_stand_in(const std::filesystem::path& folder) {
  const std::filesystem::path home = fmt::format("/var/tmp/culprit-{}", getuid());
  struct stat status{};
  mkdir(home.c_str(), S_IRWXU);
  if (lstat(home.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid()) {
    throw model::InputError(fmt::format(
        "make cannot build in {}, because of a space or a sign in that path, and {} is not yours "
        "to use instead; give a plain path to --state-dir",
        folder.string(), home.string()));
  }
  std::filesystem::path stand_in = home / support::digest_of_bytes(folder.parent_path().string()) /
                                   support::digest_of_bytes(folder.filename().string());
  std::error_code already_there;
  std::filesystem::create_directory_symlink(stand_in, folder / "elsewhere", already_there);
  return stand_in;
}

/// Part of a stamp, since a power cut may have kept the stamp and lost the objects.
std::string this_boot() { return vm::read_if_present("/proc/sys/kernel/random/boot_id"); }

/// In its place once the objects are known to be on the disk.
constexpr std::string_view synced_mark = "synced\n";

}  // namespace

Builder::Builder(const std::filesystem::path& folder, bool plain_path) {
  std::filesystem::create_directories(folder);
  folder_ = std::filesystem::canonical(folder);
  lock_ = vm::Descriptor::open(folder_ / "lock", O_CREAT | O_RDWR);
  try {  // The worker of a controller that was killed may still be clearing up.
    vm::wait_for_lock(lock_, vm::LockMode::Exclusive);
  } catch (const std::system_error& error) {
    // Some clusters' file systems have no locks, and the controller gives out each builder once.
    if (error.code() != std::errc::no_lock_available &&
        error.code() != std::errc::function_not_supported) {
      throw;
    }
  }
  restore_checkout(folder_);
  if (plain_path && !suits_make(folder_)) {
    folder_ = plain_stand_in(folder_);
  }
  std::filesystem::create_directories(work());
  vm::remove_tree(out());
  std::filesystem::create_directory(out());
}

std::string Builder::take_stamp() const {
  const std::filesystem::path file = folder_ / "stamp";
  const std::string left = vm::read_if_present(file);
  std::filesystem::remove(file);
  const std::string boot = left.starts_with(synced_mark) ? std::string(synced_mark) : this_boot();
  return left.starts_with(boot) && std::filesystem::exists(tree()) ? left.substr(boot.size()) : "";
}

void Builder::leave_stamp(const std::string& stamp, bool for_any_host) const {
  const bool synced =
      for_any_host && ::syncfs(vm::Descriptor::open(folder_, O_RDONLY).number()) == 0;
  vm::write_file(folder_ / "stamp", (synced ? std::string(synced_mark) : this_boot()) + stamp);
}

}  // namespace culprit::build
