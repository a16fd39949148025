#include "vm/qemu/initramfs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sysmacros.h>

#include <utility>

#include "vm/host/files.h"
#include "vm/host/host_state.h"
#include "vm/image/archives.h"
#include "vm/image/modules.h"
#include "vm/image/userland.h"
#include "vm/qemu/command_line.h"
#include "vm/session/bundle.h"
#include "vm/session/embedded.h"
#include "vm/spec/devices.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

bool runs_host_programs(const Guest& guest) { return guest.machine.arch == host_architecture(); }

std::vector<fs::path> modules_for(const Guest& guest, const std::string& also = {}) {
  return guest.modules.empty() ? std::vector<fs::path>()
                               : modules_in_load_order(guest.modules, needed_modules(guest) + also);
}

FileTree skeleton(const Guest& guest, const std::vector<fs::path>& modules) {
  const fs::path root = guest_root;
  FileTree tree;
  for (const char* folder : {"/dev", "/proc", "/sys", "/tmp", "/root", "/mnt"}) {
    tree.add_folder(folder);
  }
  // For kernels without devtmpfs.
  for (const auto& [name, number] : {std::pair{"console", makedev(5, 1)},
                                     {"tty", makedev(5, 0)},
                                     {"null", makedev(1, 3)},
                                     {"zero", makedev(1, 5)},
                                     {"random", makedev(1, 8)},
                                     {"urandom", makedev(1, 9)},
                                     {"ttyS0", makedev(4, 64)},
                                     {"ttyS1", makedev(4, 65)}}) {
    tree.add_device(fs::path("/dev") / name, number);
  }
  // Older kernels look for /init whatever rdinit= says.
  tree.add_link("/init", root / "init.sh");
  tree.add_text(root / "init.sh", guest_sources().at("guest/init.sh"), true);
  for (std::size_t index = 0; index < modules.size(); ++index) {
    const std::string name = modules[index].filename();
    tree.add_text(root / fmt::format("modules/{:03}-{}.ko", index, name.substr(0, name.find('.'))),
                  read_decompressed(modules[index]));
  }
  if (!guest.modules_disk.empty()) {
    tree.add_text(root / "has-modules-disk", "");
  }
  return tree;
}

// While the kernel unpacks the archive it holds both, and it gives files half of its memory.
void check_that_it_fits(const FileTree& tree, const Guest& guest) {
  const std::uint64_t needed = tree.size() * 5 / 2 + 32 * mebibyte;
  if (needed > guest.machine.memory) {
    throw SetupError(fmt::format(
        "the guest's {} MiB of files and programs do not fit in its memory; raise machine.memory "
        "to at least {} MiB, or set machine.scratch_disk and place the files under /scratch",
        tree.size() / mebibyte, needed / mebibyte + 1));
  }
}

}  // namespace

std::string needed_modules(const Guest& guest) {
  const MachineSpec& machine = guest.machine;
  return (guest.uses_disks() ? linux_disk_driver(machine).modules + "ext4 " : "") +
         (machine.network_card.empty() ? "" : linux_card_driver(machine).modules) +
         linux_results_driver(machine).modules;
}

FileTree write_session_initramfs(const Guest& guest, const Session& session, const FileTree& bundle,
                                 const fs::path& file) {
  if (!guest.machine.system().is_like_host) {
    throw SetupError(
        "a kernel other than Linux needs a system to boot; set machine.image, or build a disk.img");
  }
  if (!runs_host_programs(guest) && !guest.has_own_userland()) {
    throw SetupError(fmt::format(
        "this host's busybox cannot run on {}; set machine.image, or put an initrd with a shell "
        "for it in the artifact",
        guest.machine.arch));
  }
  FileTree tree = skeleton(guest, modules_for(guest));
  tree.add_text(fs::path(guest_root) / "port", results_device(guest.machine) + "\n");
  if (runs_host_programs(guest)) {
    add_userland(tree,
                 guest.has_own_userland() ? std::vector<std::string>() : session.workload.programs);
  }
  tree.add_all(bundle);
  const FileTree files = tree_of(session.workload.files);
  if (guest.initrd.empty()) {
    add_libraries(tree, tree);
  }
  if (!guest.has_own_userland()) {
    add_libraries(tree, files);
  }
  if (guest.packed_files.empty()) {
    tree.add_all(files);
  }
  check_that_it_fits(tree, guest);
  write_initramfs(tree, file);
  if (!guest.initrd.empty()) {
    // The kernel unpacks one archive after the other, so the artifact's files win.
    Descriptor::open(file, O_WRONLY | O_APPEND).write(read_file(guest.initrd));
  }
  return tree;
}

bool can_start_disk(const Guest& guest) {
  return guest.machine.system().is_like_host && !guest.kernel.empty() && guest.initrd.empty() &&
         runs_host_programs(guest);
}

bool write_driver_initramfs(const Guest& guest, const std::string& file_system,
                            const fs::path& file) {
  const std::vector<fs::path> modules = modules_for(guest, file_system);
  if (!can_start_disk(guest) || (modules.empty() && guest.modules_disk.empty())) {
    return false;
  }
  FileTree tree = skeleton(guest, modules);
  add_userland(tree, {});
  add_libraries(tree, tree);
  write_initramfs(tree, file);
  return true;
}

}  // namespace culprit::vm
