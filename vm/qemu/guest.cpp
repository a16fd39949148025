#include "vm/qemu/guest.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/image/archives.h"
#include "vm/image/initramfs.h"
#include "vm/image/partitions.h"
#include "vm/qemu/supervisor.h"
#include "vm/session/bundle.h"
#include "vm/session/download.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

/// Named rather than left to QEMU, which restricts a raw disk whose format it had to guess.
std::string image_format(const fs::path& image) {
  return read_file(image, 4) == "QFI\xfb" ? "qcow2" : "raw";
}

void run_disk_tool(const std::vector<std::string>& arguments, std::string_view package) {
  if (!find_program(arguments.front())) {
    throw SetupError(fmt::format("{} is not installed; install {}", arguments.front(), package));
  }
  const Output output = run({.arguments = arguments});
  if (!output.exit.ok()) {
    throw std::system_error(
        EIO, std::generic_category(),
        arguments.front() + " " + describe(output.exit) + last_words(output.err));
  }
}

/// By UUID where possible, since Linux numbers some kinds of disk in any order. Busybox does not
/// know partitions' UUIDs, so culprit's own init looks for the disk instead.
std::string linux_root(const Guest& guest, const fs::path& scratch, bool own_init) {
  fs::path raw = guest.disk;
  if (image_format(guest.disk) != "raw") {
    raw = scratch / "start-of-disk";
    run_disk_tool({"qemu-img", "dd", "-f", "qcow2", "-O", "raw", "count=1",
                   fmt::format("bs={}", partition_table_bytes), "if=" + guest.disk.string(),
                   "of=" + raw.string()},
                  "qemu-utils");
  }
  const auto partition = largest_partition(read_file(raw, partition_table_bytes));
  if (partition && !own_init && !partition->uuid.starts_with("00000000")) {
    return "PARTUUID=" + partition->uuid;
  }
  return first_disk_device(guest.hardware, partition ? partition->number : 0);
}

Disk make_scratch_disk(const Guest& guest, const fs::path& file) {
  constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
  write_file(file, "");
  fs::resize_file(file, (guest.scratch_bytes + mebibyte - 1) / mebibyte * mebibyte);
  const bool bypasses_cache = guest.scratch_cache == "none" || guest.scratch_cache == "directsync";
  if (bypasses_cache &&
      Descriptor(::open(file.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC)).number() < 0 &&
      errno == EINVAL) {
    throw SetupError(
        fmt::format("the file system of {} cannot bypass the host's cache; set "
                    "machine.scratch_cache = \"writeback\", or keep the state on another",
                    file.parent_path().string()));
  }
  if (guest.os == Os::Linux) {
    // In full, or the guest would finish the work during the timed command; and without the
    // features that kernels before 3.18 lack.
    const std::string features =
        "none,has_journal,extent,huge_file,flex_bg,dir_nlink,extra_isize,sparse_super,"
        "large_file,filetype,dir_index,ext_attr";
    run_disk_tool({"mke2fs", "-q", "-F", "-t", "ext4", "-b", "4096", "-m", "0", "-O", features,
                   "-E", "lazy_itable_init=0,lazy_journal_init=1", file},
                  "e2fsprogs");
  }
  // File systems leave the first sector to boot loaders.
  Descriptor::open(file, O_WRONLY).write(disk_label("scratch") + "\n");
  return {.file = file, .cache = guest.scratch_cache};
}

/// The job goes in on this disk, and the results come back on it. Returns the size of the job.
std::uint64_t make_job_disk(const FileTree& bundle, const fs::path& file) {
  write_tar(bundle, file, disk_label("job"));
  const std::uint64_t size = fs::file_size(file);
  fs::resize_file(file, std::max<std::uint64_t>(size, results_limit));
  return size;
}

}  // namespace

JobResult run_in_guest(const Guest& guest, const Job& job, const Site& site,
                       const TimingHooks& hooks) {
  const bool logs_in = !guest.disk.empty();
  const Session session{.os = guest.os,
                        .has_network_card = !guest.hardware.network_card.empty(),
                        .has_scratch_disk = guest.scratch_bytes > 0,
                        .has_files_disk = !guest.packed_files.empty()};
  const FileTree bundle = bundle_of(job, session);

  Launch launch{.kernel = guest.kernel,
                .initrd = guest.initrd,
                .kernel_arguments = base_kernel_arguments(guest.hardware, guest.os),
                .console = site.scratch / "console",
                .qmp_socket = guest.qmp_socket};
  Boot boot{guest, launch, job, site, hooks};
  const fs::path initramfs = site.scratch / "initramfs";
  bool own_init = true;
  if (logs_in) {
    boot.job_disk = site.scratch / "job.disk";
    boot.launch_line = launch_line(guest.os, make_job_disk(bundle, boot.job_disk));
    launch.disks = {{.file = guest.disk,
                     .format = image_format(guest.disk),
                     .throwaway = job.purpose != Purpose::Install},
                    {.file = boot.job_disk}};
    own_init = write_driver_initramfs(guest, initramfs);
    if (guest.os == Os::Linux && !guest.kernel.empty()) {
      launch.kernel_arguments +=
          fmt::format(" root={} rw", linux_root(guest, site.scratch, own_init));
    }
  } else {
    launch.results_port = site.scratch / "results";
    write_job_initramfs(guest, job, bundle, initramfs);
  }
  if (own_init) {
    launch.initrd = initramfs;
    launch.kernel_arguments += fmt::format(" rdinit={}/init.sh", guest_root);
  }
  // Last, so that they win.
  launch.kernel_arguments += guest.kernel_arguments.empty() ? "" : " " + guest.kernel_arguments;

  if (session.has_files_disk) {
    launch.disks.push_back({.file = guest.packed_files, .throwaway = true});
  }
  if (session.has_scratch_disk) {
    launch.disks.push_back(make_scratch_disk(guest, site.scratch / "scratch.disk"));
  }
  if (job.download) {
    for (const std::string& word : download_server_command(*job.download, site.scratch)) {
      launch.download_server += shell_quote(word) + " ";
    }
  }
  return supervise(boot);
}

void pack_files(const std::vector<Placement>& files, const fs::path& disk) {
  write_tar(tree_of(files), disk, disk_label("files"));
}

void make_overlay(const fs::path& base, const fs::path& overlay) {
  run_disk_tool(
      {"qemu-img", "create", "-q", "-f", "qcow2", "-F", image_format(base), "-b", base, overlay},
      "qemu-utils");
}

}  // namespace culprit::vm
