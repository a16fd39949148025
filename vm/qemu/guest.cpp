#include "vm/qemu/guest.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <utility>

#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/host/text.h"
#include "vm/image/archives.h"
#include "vm/image/disk_image.h"
#include "vm/qemu/firmware.h"
#include "vm/qemu/initramfs.h"
#include "vm/qemu/running_guest.h"
#include "vm/session/bundle.h"
#include "vm/session/download.h"
#include "vm/spec/devices.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

/// Linux numbers some kinds of disk in any order. The kernel can find a partition by its UUID, and
/// culprit's own init a file system.
std::string linux_root(const MachineSpec& machine, const DiskLayout& layout, bool own_init) {
  if (!own_init && !layout.partition_uuid.empty()) {
    return "PARTUUID=" + layout.partition_uuid;
  }
  if (own_init && !layout.file_system_uuid.empty() && first_disk_name(machine) == "sda") {
    return "UUID=" + layout.file_system_uuid;
  }
  return first_disk_device(machine, layout.root_partition);
}

bool wants_uefi(const MachineSpec& machine, const DiskLayout& layout) {
  if (machine.firmware != Firmware::Auto) {
    return machine.firmware == Firmware::Uefi;
  }
  const bool names_its_own = std::ranges::any_of(machine.qemu_args, [](const std::string& word) {
    return contains_any(word, {"-bios", "-kernel", "pflash"});
  });
  return !names_its_own && (layout.needs_uefi || machine.arch == "aarch64");
}

Disk make_scratch_disk(const MachineSpec& machine, const fs::path& file) {
  write_file(file, "");
  fs::resize_file(file, (machine.scratch_disk + mebibyte - 1) / mebibyte * mebibyte);
  const bool bypasses_cache =
      machine.scratch_cache == "none" || machine.scratch_cache == "directsync";
  if (bypasses_cache &&
      Descriptor(::open(file.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC)).number() < 0 &&
      errno == EINVAL) {
    throw SetupError(
        fmt::format("the file system of {} cannot bypass the host's cache; set "
                    "machine.scratch_cache = \"writeback\", or keep the state on another",
                    file.parent_path().string()));
  }
  if (machine.system().is_like_host) {
    format_as_ext4(file);
  }
  // File systems leave the first sector to boot loaders.
  Descriptor::open(file, O_WRONLY).write(disk_label("scratch") + "\n");
  return {.file = file, .cache = machine.scratch_cache};
}

SessionDisk make_session_disk(Os os, const FileTree& bundle, const fs::path& file) {
  write_tar(bundle, file, disk_label("session"));
  const std::uint64_t size = fs::file_size(file);
  fs::resize_file(file, std::max<std::uint64_t>(size, results_limit));
  return {file, launch_line(os, size)};
}

/// Sets how the guest gets from power to the system on its disk. True if by culprit's own init.
bool boot_from_disk(const Guest& guest, const fs::path& scratch, Launch& launch) {
  const MachineSpec& machine = guest.machine;
  if (!guest.kernel.empty() && !machine.system().is_like_host) {
    return false;
  }
  const DiskLayout layout = layout_of(guest.disk, scratch);
  if (guest.kernel.empty()) {
    launch.firmware = wants_uefi(machine, layout) ? uefi_arguments(machine) : launch.firmware;
    return false;
  }
  const bool own_init = write_driver_initramfs(guest, layout.file_system, scratch / "initramfs");
  launch.kernel_arguments += fmt::format(" root={} rw", linux_root(machine, layout, own_init));
  return own_init;
}

void judge_kernel_state(const MachineSpec& machine, SessionResult& result) {
  if (result.kernel.has_oopsed) {
    result.outcome = Outcome::Panic;
    result.earlier_workloads.clear();  // It may have come during any of them.
    result.reason =
        "the kernel had an oops, and went on; to see it, give the kernel console=ttyS0 in its "
        "loader";
  }
  if (result.kernel.cpus.value_or(machine.cpus) != machine.cpus) {
    result.notes += fmt::format(
        "\nculprit-warning: the guest's kernel uses {} of its {} CPUs; see its SMP and NR_CPUS\n",
        *result.kernel.cpus, machine.cpus);
  }
}

/// Where the files that the guest was given lie on the host.
std::vector<fs::path> host_files_of(const Session& session, FileTree initramfs) {
  initramfs.add_all(tree_of(session.workload.files));
  std::vector<fs::path> files;
  for (const auto& [path, entry] : initramfs.entries()) {
    if (!entry.source.empty()) {
      files.push_back(entry.source);
    }
  }
  return files;
}

}  // namespace

SessionResult run_in_guest(const Guest& guest, const Session& session) {
  const MachineSpec& machine = guest.machine;
  const fs::path& scratch = session.folders.scratch;
  Launch launch{.kernel = guest.kernel,
                .initrd = guest.initrd,
                .kernel_arguments = base_kernel_arguments(machine),
                .console = scratch / "console"};
  bool own_init = false;
  if (!guest.disk.empty()) {
    launch.disks = {{.file = guest.disk,
                     .format = image_format(guest.disk),
                     .throwaway = session.purpose != Purpose::Install}};
    own_init = boot_from_disk(guest, scratch, launch);
  }
  if (!guest.root.empty()) {
    launch.disks = {{.file = guest.root, .throwaway = true}};
  }
  for (const fs::path& disk : guest.more_disks) {
    launch.disks.push_back({.file = disk, .format = image_format(disk), .throwaway = true});
  }
  SessionDisk session_disk;
  FileTree initramfs;
  if (!session.workload.console) {
    FileTree bundle = bundle_of(session, {.machine = machine,
                                          .has_files_disk = !guest.packed_files.empty(),
                                          .has_root = !guest.root.empty()});
    if (!guest.disk.empty() || !guest.root.empty()) {
      session_disk = make_session_disk(machine.os, bundle, scratch / "session.disk");
      launch.disks.push_back({.file = session_disk.file});
    }
    if (!guest.root.empty()) {  // Its init gives the line that would otherwise be typed.
      bundle = {};
      bundle.add_text(fs::path(guest_root) / "launch",
                      std::exchange(session_disk.launch_line, {}) + "\n");
    }
    if (guest.disk.empty()) {
      launch.results_port = scratch / "results";
      initramfs = write_session_initramfs(guest, session, bundle, scratch / "initramfs");
      own_init = true;
    }
  }
  if (own_init) {
    launch.initrd = scratch / "initramfs";
    launch.kernel_arguments += fmt::format(" rdinit={}/init.sh", guest_root);
  }
  if (session.purpose == Purpose::Profile || session.purpose == Purpose::Count) {
    launch.kernel_arguments += fmt::format(" {}", machine.system().fixed_addresses);
  }
  launch.kernel_arguments += machine.fixes_user_addresses() ? " norandmaps" : "";
  // Last, so that they win.
  launch.kernel_arguments += machine.kernel_args.empty() ? "" : " " + machine.kernel_args;
  boost::replace_all(launch.kernel_arguments, "{initrd}", launch.initrd.string());

  if (!guest.packed_files.empty()) {
    launch.disks.push_back({.file = guest.packed_files, .throwaway = true});
  }
  if (machine.scratch_disk > 0) {
    launch.disks.push_back(make_scratch_disk(machine, scratch / "scratch.disk"));
  }
  if (own_init && !guest.modules_disk.empty()) {
    launch.disks.push_back({.file = guest.modules_disk, .throwaway = true});
  }
  if (const auto& download = session.workload.download) {
    for (const std::string& word : download_server_command(*download, scratch)) {
      launch.download_server += shell_quote(word) + " ";
    }
  }
  SessionResult result = run_qemu(machine, launch, session, session_disk);
  judge_kernel_state(machine, result);
  if (session.purpose == Purpose::Count) {
    result.host_files = host_files_of(session, std::move(initramfs));
  }
  return result;
}

void pack_modules(const fs::path& modules, const fs::path& disk) {
  // mke2fs would copy the links, and not the files behind them.
  const TemporaryFolder copy(disk.parent_path());
  fs::copy(modules, copy.path(), fs::copy_options::recursive);
  make_disk_of(copy.path(), "culprit-modules", disk);
}

void pack_files(const std::vector<GuestFile>& files, const fs::path& disk) {
  write_tar(tree_of(files), disk, disk_label("files"));
}

}  // namespace culprit::vm
