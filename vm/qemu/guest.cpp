#include "vm/qemu/guest.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/image/archives.h"
#include "vm/image/disk_image.h"
#include "vm/qemu/initramfs.h"
#include "vm/qemu/running_guest.h"
#include "vm/session/bundle.h"
#include "vm/session/download.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

/// By UUID where possible, since Linux numbers some kinds of disk in any order. Busybox does not
/// know partitions' UUIDs, so culprit's own init looks for the disk instead.
std::string linux_root(const Guest& guest, const fs::path& scratch, bool own_init) {
  const RootPartition root = find_root(guest.disk, scratch);
  return root.uuid.empty() || own_init ? first_disk_device(guest.machine, root.number)
                                       : "PARTUUID=" + root.uuid;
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

}  // namespace

SessionResult run_in_guest(const Guest& guest, const Session& session, const TimingHooks& hooks) {
  const MachineSpec& machine = guest.machine;
  const fs::path& scratch = session.folders.scratch;
  const FileTree bundle =
      bundle_of(session, {.machine = machine, .has_files_disk = !guest.packed_files.empty()});

  Launch launch{.kernel = guest.kernel,
                .initrd = guest.initrd,
                .kernel_arguments = base_kernel_arguments(machine),
                .console = scratch / "console",
                .qmp_socket = guest.qmp_socket};
  SessionDisk session_disk;
  const fs::path initramfs = scratch / "initramfs";
  bool own_init = true;
  if (!guest.disk.empty()) {
    session_disk = make_session_disk(machine.os, bundle, scratch / "session.disk");
    launch.disks = {{.file = guest.disk,
                     .format = image_format(guest.disk),
                     .throwaway = session.purpose != Purpose::Install},
                    {.file = session_disk.file}};
    own_init = write_driver_initramfs(guest, initramfs);
    if (machine.system().is_like_host && !guest.kernel.empty()) {
      launch.kernel_arguments += fmt::format(" root={} rw", linux_root(guest, scratch, own_init));
    }
  } else {
    launch.results_port = scratch / "results";
    write_session_initramfs(guest, session, bundle, initramfs);
  }
  if (own_init) {
    launch.initrd = initramfs;
    launch.kernel_arguments += fmt::format(" rdinit={}/init.sh", guest_root);
  }
  // Last, so that they win.
  launch.kernel_arguments += machine.kernel_args.empty() ? "" : " " + machine.kernel_args;

  if (!guest.packed_files.empty()) {
    launch.disks.push_back({.file = guest.packed_files, .throwaway = true});
  }
  if (machine.scratch_disk > 0) {
    launch.disks.push_back(make_scratch_disk(machine, scratch / "scratch.disk"));
  }
  if (const auto& download = session.workload.download) {
    for (const std::string& word : download_server_command(*download, scratch)) {
      launch.download_server += shell_quote(word) + " ";
    }
  }
  return run_qemu(machine, launch, session, session_disk, hooks);
}

void pack_files(const std::vector<GuestFile>& files, const fs::path& disk) {
  write_tar(tree_of(files), disk, disk_label("files"));
}

}  // namespace culprit::vm
