#include "machine/qemu/guest_root.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "machine/cache_entry.h"
#include "machine/host_tools.h"
#include "support/digest.h"
#include "support/roots.h"
#include "support/text.h"
#include "vm/host/file_lock.h"
#include "vm/host/process.h"
#include "vm/image/disk_image.h"
#include "vm/session/session.h"

namespace culprit::machine {
namespace {

namespace fs = std::filesystem;

/// The host's own release, if that is Debian.
std::string default_distribution() {
  const std::string text = vm::read_if_present("/etc/os-release");
  std::string name;
  return RE2::PartialMatch(text, "(?m)^ID=debian$") &&
                 RE2::PartialMatch(text, R"((?m)^VERSION_CODENAME=(\w+))", &name)
             ? name
             : "stable";
}

void install_packages(const config::RootSource& source, const fs::path& archive) {
  require_program("mmdebstrap", "installs machine.packages", "mmdebstrap, fakeroot and uidmap");
  require_program("fakeroot", "makes a disk of them", "fakeroot");
  const std::string distribution =
      source.distribution.empty() ? default_distribution() : source.distribution;
  spdlog::info("making a root of {} with {}; this is done once", distribution,
               fmt::join(source.packages, ", "));
  // Scripts take mount and ps for granted, and the kernel loads modules through kmod.
  vm::Command command{
      .arguments = {"mmdebstrap", "--variant=essential", "--skip=output/dev",
                    fmt::format("--include=kmod,mount,procps,{}", fmt::join(source.packages, ",")),
                    "--dpkgopt=path-exclude=/usr/share/doc/*",
                    "--dpkgopt=path-exclude=/usr/share/locale/*", "--", distribution, archive},
      .outlives_parent = true};  // It has mounts to undo.
  if (!source.mirror.empty()) {
    command.arguments.push_back(source.mirror);
  }
  const vm::Output output = vm::run(command);
  if (output.exit.ok()) {
    return;
  }
  std::string errors;
  re2::StringPiece rest(output.err);
  for (std::string line;
       RE2::FindAndConsume(&rest, R"((?m)^(E: .{0,200}))", &line) && errors.size() < 400;) {
    errors += "\n" + line;
  }
  throw vm::SetupError(fmt::format(
      "mmdebstrap cannot make the guest's root{}\nCheck the names in machine.packages, and "
      "machine.distribution and machine.mirror. Without root it needs the package uidmap and a "
      "line "
      "for you in /etc/subuid, or else fakechroot",
      support::printable(errors.empty() ? vm::last_words(output.err) : ":" + errors)));
}

/// Mirrors move on, so this root could not be made again, and is never removed.
GuestRoot root_of_packages(const config::RootSource& source, const fs::path& cache) {
  // The default distribution is no part of the name, so upgrading the host leaves the root alone.
  const fs::path folder =
      cache /
      ("guest-" + support::digest_of_facts({{"packages", fmt::format("{}", source.packages)},
                                            {"distribution", source.distribution},
                                            {"mirror", source.mirror},
                                            {"edition", source.edition}}));
  if (!fs::exists(folder / "packages")) {
    fs::create_directories(cache);
    const vm::Descriptor lock = vm::lock_file(folder.string() + ".lock");
    if (!fs::exists(folder / "packages")) {
      vm::remove_tree(folder);
      fs::create_directory(folder);
      install_packages(source, folder / "root.tar");
      const std::string installed =
          vm::make_root_disk(folder / "root.tar", folder / "root.ext4", "var/lib/dpkg/status");
      fs::remove(folder / "root.tar");
      vm::publish_file(folder / "packages", installed);
    }
  }
  return {folder / "root.ext4", support::digest_of_path(folder / "packages")};
}

GuestRoot root_of_tree(const fs::path& tree, const fs::path& cache) {
  const std::string digest = support::digest_of_root(tree, [](const std::string& name) {
    return name != "dev" && name != "proc" && name != "sys";
  });
  CacheEntry entry(cache / "disks", "root", {{"contents", digest}});
  if (!entry.ready()) {
    spdlog::info("making a disk of {}", support::one_line(tree.string()));
    try {
      vm::make_root_disk(tree, entry.folder() / "root.ext4");
    } catch (const std::system_error& problem) {
      throw vm::SetupError(
          fmt::format("machine.root must be a folder that you can read, or a tar archive; {}",
                      support::printable(problem.what())));
    }
    entry.publish();
  }
  return {entry.folder() / "root.ext4", digest};
}

}  // namespace

GuestRoot guest_root_of(const config::Settings& settings) {
  const config::RootSource& source = settings.machine.root;
  const fs::path cache = settings.executor.kind == config::ExecutorKind::Slurm
                             ? settings.executor.shared_dir / "roots"
                             : support::cache_of_roots();
  return source.tree.empty() ? root_of_packages(source, cache) : root_of_tree(source.tree, cache);
}

}  // namespace culprit::machine
