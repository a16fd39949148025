#include "machine/qemu/guest_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "machine/cache_entry.h"
#include "machine/prepare.h"
#include "machine/qemu/guest_root.h"
#include "model/errors.h"
#include "vm/image/disk_image.h"
#include "vm/image/modules.h"
#include "vm/qemu/initramfs.h"

namespace culprit::machine {
namespace {

namespace fs = std::filesystem;

/// The folder of a cache entry, which `fill` is given first if it is not ready.
fs::path cached(const RunRequest& request, std::string_view kind, const model::Facts& key,
                const std::function<void(const fs::path&)>& fill) {
  CacheEntry entry(request.cache, kind, key);
  if (!entry.ready()) {
    fill(entry.folder());
    entry.publish();
  }
  return entry.folder();
}

/// Makes `overlay` from the guest's disk, and has the system on it copy the kernel there.
void install_kernel(vm::Guest guest, const fs::path& kernel, const fs::path& overlay,
                    vm::SessionFolders folders) {
  const vm::TemporaryFolder scratch(folders.scratch);
  folders.scratch = scratch.path();
  vm::make_overlay(std::exchange(guest.disk, overlay), overlay);
  guest.packed_files = scratch.path() / "kernel.tar";
  vm::pack_files({{kernel, "kernel"}}, guest.packed_files);
  const vm::SessionResult result = vm::run_in_guest(
      guest,
      {.purpose = vm::Purpose::Install,
       .workload = {.command = fmt::format("cp kernel {}", guest.machine.system().kernel_path),
                    .timeout = guest.machine.boot_timeout},
       .folders = folders});
  if (!result.completed()) {
    // The new kernel has not run yet, so it cannot be at fault.
    throw model::HostError("cannot install the kernel in machine.image: " + result.reason);
  }
}

}  // namespace

vm::MachineSpec equipped_for(vm::MachineSpec machine, const vm::WorkloadSpec& workload) {
  if (workload.download && machine.network_card.empty()) {
    machine.network_card = "virtio";
  }
  const std::uint64_t space =
      std::max(workload.disk_space, workload.download.value_or(vm::Download()).bytes);
  if (space > 0 && machine.scratch_disk == 0) {
    machine.scratch_disk = space / 4 * 5 + 256 * vm::mebibyte;
  }
  return machine;
}

void require_bootable(const fs::path& artifact) {
  if (!fs::exists(artifact / "kernel") && !fs::exists(artifact / "disk.img")) {
    throw model::InputError(
        fmt::format("{} holds neither `kernel` nor `disk.img`, so QEMU has nothing to boot. Have "
                    "the build copy one to $CULPRIT_OUT, name the kernel or the image itself, or "
                    "set machine.kind = \"host\"",
                    artifact.string()));
  }
}

vm::Guest guest_for(const config::Settings& settings, const RunRequest& request,
                    const vm::SessionFolders& folders) {
  const config::Machine& machine = settings.machine;
  if (!fs::is_directory(request.artifact)) {
    throw model::HostError(fmt::format("the artifact {} is gone", request.artifact.string()));
  }
  require_bootable(request.artifact);
  const auto part = [&](const std::string& name, const fs::path& otherwise = {}) {
    return fs::exists(request.artifact / name) ? fs::absolute(request.artifact / name) : otherwise;
  };
  vm::Guest guest{.machine = equipped_for(machine, request.workload),
                  .kernel = part("kernel"),
                  .initrd = part("kernel").empty() ? "" : part("initrd"),
                  .disk = part("disk.img", machine.image.value_or(""))};
  for (int number = 2; !part(fmt::format("disk{}.img", number)).empty(); ++number) {
    guest.more_disks.push_back(part(fmt::format("disk{}.img", number)));
  }
  if (machine.root.exists() && guest.disk.empty() && !request.workload.console) {
    guest.root = guest_root_of(settings).disk;
  }

  // QEMU can load only those BSD kernels that were made for microvm. Others need their loader.
  if (!machine.system().kernel_path.empty() && !guest.disk.empty() && !machine.is_microvm()) {
    const fs::path kernel = std::exchange(guest.kernel, {});
    if (guest.disk == machine.image) {
      const model::Facts key{{"artifact", request.artifact_digest},
                             {"path", guest.disk},
                             {"image", image_fingerprint(machine)}};
      guest.disk = cached(request, "installed", key,
                          [&](const fs::path& folder) {
                            install_kernel(guest, kernel, folder / "disk.qcow2", folders);
                          }) /
                   "disk.qcow2";
    }
  }
  const fs::path modules = part("modules");
  if (machine.system().is_like_host && !guest.kernel.empty() && fs::is_directory(modules) &&
      !vm::needed_modules(guest).empty()) {
    const model::Facts key{{"artifact", request.artifact_digest}, {"path", modules}};
    guest.modules = cached(request, "modules", key,
                           [&](const fs::path& folder) { vm::index_modules(modules, folder); }) /
                    vm::indexed_modules;
    // A disk that the build made has the build's modules already.
    if (!guest.root.empty() || (guest.disk == machine.image && vm::can_start_disk(guest))) {
      guest.modules_disk = cached(request, "modules-disk", key,
                                  [&](const fs::path& folder) {
                                    vm::pack_modules(guest.modules, folder / "modules.img");
                                  }) /
                           "modules.img";
    }
  }
  if (const auto& files = request.workload.files; guest.takes_files_by_disk() && !files.empty()) {
    guest.packed_files =
        cached(request, "files", {{"files", fingerprint_of(files)}},
               [&](const fs::path& folder) { vm::pack_files(files, folder / "files.tar"); }) /
        "files.tar";
  }
  return guest;
}

}  // namespace culprit::machine
