// In each hidden folder's place is a link that leads nowhere. Following a link sets its time of
// access. Where the file system keeps no such times, the run still fails to find the folder.
#include "build/checkout_guard.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string>

#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::build {
namespace {

namespace fs = std::filesystem;

constexpr std::array hidden_folders{"tree", "work", "out"};
/// A link that no artifact names. Only what lists the folder, as a backup does, will read it.
constexpr auto control_link = "control";

void reset_link(const fs::path& link) {
  std::error_code already_there;
  fs::create_symlink("hidden-during-runs", link, already_there);
  const std::array<timespec, 2> times{timespec{}, timespec{.tv_nsec = UTIME_OMIT}};
  utimensat(AT_FDCWD, link.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

bool was_followed(const fs::path& link) {
  struct stat status{};
  return lstat(link.c_str(), &status) == 0 && S_ISLNK(status.st_mode) && status.st_atime != 0;
}

bool hide_if_idle(const fs::path& builder) {
  const vm::Descriptor lock = vm::Descriptor::open(builder / "lock", O_CREAT | O_RDWR);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) {
    return false;
  }
  fs::create_directory(builder / "hidden");
  for (const char* name : hidden_folders) {
    if (fs::is_directory(fs::symlink_status(builder / name))) {
      fs::rename(builder / name, builder / "hidden" / name);
    }
    reset_link(builder / name);
  }
  reset_link(builder / control_link);
  return true;
}

/// A few of the artifact's files that hold `text`, those that can be run first.
std::vector<std::string> files_naming(const fs::path& artifact, const std::string& text) {
  constexpr std::size_t most_listed = 3;
  std::istringstream found(
      vm::run({.arguments = {"grep", "-rlFZ", "-e", text}, .folder = artifact}).out);
  std::vector<std::pair<bool, std::string>> files;
  for (std::string name; std::getline(found, name, '\0');) {
    const fs::perms mode = fs::status(artifact / name).permissions();
    files.emplace_back((mode & fs::perms::owner_exec) == fs::perms::none, support::one_line(name));
  }
  std::ranges::sort(files);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(files.size(), most_listed); ++i) {
    names.push_back(files[i].second);
  }
  return names;
}

}  // namespace

CheckoutGuard::CheckoutGuard(const config::Settings& settings, const fs::path& builders) {
  if (!settings.build || settings.build->system.has_value()) {
    return;
  }
  std::error_code none_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(builders, none_yet)) {
    if (fs::exists(entry.path() / "lock") && hide_if_idle(entry.path())) {
      hidden_.push_back(fs::canonical(entry.path()));
    }
  }
}

void CheckoutGuard::check(const fs::path& artifact) const {
  for (const fs::path& builder : hidden_) {
    for (const char* name : hidden_folders) {
      if (!was_followed(builder / name) || was_followed(builder / control_link)) {
        continue;
      }
      const std::vector<std::string> files = files_naming(artifact, builder / name);
      throw model::InputError(fmt::format(
          "the workload reached for {}, which belongs to whichever commit was built last{}. Make "
          "build.command copy all that the workload needs into $CULPRIT_OUT, and find it there by "
          "a relative path, or by $CULPRIT_OUT at run time; with libtool, configure with "
          "--disable-shared",
          (builder / name).string(),
          files.empty() ? "" : fmt::format(" (that path is in {})", fmt::join(files, ", "))));
    }
  }
}

void restore_checkout(const fs::path& builder) {
  for (const char* name : hidden_folders) {
    if (fs::is_symlink(builder / name)) {
      fs::remove(builder / name);
    }
    if (fs::exists(builder / "hidden" / name)) {
      fs::rename(builder / "hidden" / name, builder / name);
    }
  }
}

}  // namespace culprit::build
