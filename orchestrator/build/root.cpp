#include "build/root.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "model/errors.h"
#include "support/roots.h"
#include "support/text.h"
#include "vm/host/disk_space.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

namespace fs = std::filesystem;

constexpr auto system_folders = std::to_array<std::string_view>(
    {"bin", "etc", "lib", "lib32", "lib64", "libx32", "sbin", "usr"});

/// /opt is the root's if that has anything in it.
bool comes_from_root(const fs::path& root, const std::string& name) {
  return std::ranges::count(system_folders, name) > 0 ||
         (name == "opt" && fs::is_directory(root / name) && !fs::is_empty(root / name));
}

fs::path unpacked(const fs::path& archive, const std::string& digest) {
  fs::path folder = support::cache_of_roots() / digest;
  if (fs::exists(folder)) {
    return folder;
  }
  const vm::TemporaryFolder transit(support::cache_of_roots());
  fs::create_directory(transit.path() / digest);
  // Only root could make the device nodes, and the host's are used.
  const vm::Output output = vm::run(
      {.arguments = {"tar", "--extract", "--no-same-owner", "--no-same-permissions", "--anchored",
                     "--exclude=./dev/*", "--exclude=dev/*", "--file", archive},
       .folder = transit.path() / digest,
       .env = {{"LC_ALL", "C"}}});
  if (vm::says_disk_is_full(output.err) || output.exit.signal != 0) {
    throw model::HostError(fmt::format("cannot unpack build.root into {}: {}", folder.string(),
                                       support::one_line(output.err)));
  }
  if (!output.exit.ok()) {
    throw model::InputError(fmt::format(
        "build.root: cannot unpack {} ({}); give a folder or a tar archive", archive.string(),
        support::one_line(output.err.substr(0, output.err.find('\n')))));
  }
  std::error_code lost_the_race;
  fs::rename(transit.path() / digest, folder, lost_the_race);
  return folder;
}

/// Ubuntu denies them by default.
std::string cure_for_apparmor() {
  return vm::read_if_present("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
                 .starts_with('1')
             ? ". AppArmor denies them here: give bwrap a profile that allows `userns`, or run: "
               "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
             : "";
}

}  // namespace

Root::Root(const fs::path& source)
    : folder_(fs::canonical(source)),
      digest_(support::digest_of_root(
          folder_, [this](const std::string& name) { return comes_from_root(folder_, name); })) {
  if (!fs::is_directory(folder_)) {
    folder_ = unpacked(folder_, digest_);
  }
  if (!fs::exists(fs::symlink_status(folder_ / "bin/sh"))) {
    throw model::InputError(fmt::format(
        "build.root: {} has no bin/sh; give a whole root file system, as made by: mmdebstrap "
        "--variant=buildd RELEASE root.tar",
        source.string()));
  }
  if (!vm::find_program("bwrap")) {
    throw model::InputError(
        "build.root needs bwrap, not found on PATH; on Debian: sudo apt-get install bubblewrap");
  }
  if (const vm::Output trial =
          vm::run(enter({.arguments = {"/bin/sh", "-c", ":"}, .inherits_all = false}));
      !trial.exit.ok()) {
    throw model::InputError(fmt::format(
        "build.root: no program runs in {} ({}); it must be for this host's CPU, and the host must "
        "allow user namespaces{}",
        source.string(), support::one_line(trial.err), cure_for_apparmor()));
  }
}

vm::Command Root::enter(vm::Command command) const {
  std::vector<std::string> arguments{vm::find_program("bwrap").value_or("bwrap"),
                                     "--die-with-parent"};
  const auto add = [&](std::string option, std::string from, std::string to) {
    arguments.insert(arguments.end(), {std::move(option), std::move(from), std::move(to)});
  };
  for (const bool of_root : {true, false}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(of_root ? folder_ : "/")) {
      const fs::path name = entry.path().filename();
      if (comes_from_root(folder_, name) != of_root) {
        continue;
      }
      if (entry.is_symlink()) {
        add("--symlink", fs::read_symlink(entry), "/" / name);
      } else if (entry.is_directory()) {
        add(of_root ? "--ro-bind" : "--dev-bind", entry.path(), "/" / name);
      }
    }
  }
  // The host's users and name servers, and the place where it may keep sources.
  for (const fs::path shared :
       {"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/resolv.conf", "/usr/src"}) {
    const fs::file_status status = fs::symlink_status(folder_ / shared.relative_path());
    if (fs::is_regular_file(status) || fs::is_directory(status)) {
      add("--bind-try", shared, shared);
    }
  }
  arguments.emplace_back("--");
  command.arguments.insert(command.arguments.begin(), arguments.begin(), arguments.end());
  command.env.try_emplace("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  return command;
}

}  // namespace culprit::build
