#include <fmt/format.h>

#include <utility>

#include "machine/qemu/guest_parts.h"
#include "machine_fixture.h"
#include "support/digest.h"
#include "vm/host/process.h"
#include "vm/image/archives.h"
#include "vm/image/userland.h"
#include "vm/qemu/initramfs.h"

namespace culprit::machine {
namespace {

using ::testing::HasSubstr;

/// A Linux system with nothing of culprit's in it: busybox's init, getty and login.
class DiskImage : public MachineFixture {
 protected:
  DiskImage() {
    // All of its modules would take long to index and to copy.
    shell("from=" + vm::shell_quote(packaged_kernel()) + R"sh(; cd artifact && cp "$from/kernel" .
        mkdir modules && find "$from/modules" -type f '(' -name 'virtio*' -o -name 'scsi_[cm]o*' \
          -o -name 'sd_mod.*' -o -name 't10-pi.*' -o -name 'crc*' -o -name 'ext4.*' -o -name 'jbd2.*' \
          -o -name 'mbcache.*' -o -name 'loop.*' ')' -exec cp -t modules {} +)sh");
    machine.password = "open sesame";
    vm::add_userland(system, {});
    vm::add_libraries(system, system);
    for (const char* name : {"/dev", "/proc", "/sys", "/root"}) {
      system.add_folder(name);
    }
    system.add_link("/sbin/init", "/bin/busybox");
    system.add_text("/etc/inittab",
                    "::sysinit:/bin/sh /etc/rc\n::respawn:/bin/getty 115200 ttyS0\n"
                    "::shutdown:/bin/umount -a -r\n");
    const std::string hash = shell("busybox mkpasswd -m md5 'open sesame' | tr -d '\\n'");
    system.add_text("/etc/passwd", "root:" + hash + ":0:0:root:/root:/bin/sh\n");
  }

  std::string shell(const std::string& text) const {
    vm::Command command = vm::shell("PATH=$PATH:/usr/sbin:/sbin; " + text);
    command.folder = folder;
    const vm::Output output = vm::run(command);
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return output.out;
  }

  void make_image(const std::string& startup) {
    system.add_text("/etc/rc", "/bin/mount -t proc proc /proc\n" + startup);
    vm::write_tar(system, folder / "system.tar");
    shell("mkdir system && tar xf system.tar -C system && mke2fs -q -t ext4 -d system image 32M");
    machine.image = folder / "image";
  }

  vm::FileTree system;
};

TEST_F(DiskImage, IsLoggedInToDespiteKernelMessagesAndLeftUntouched) {
  // From the login on, it is busy until a moment after the session has arrived.
  system.add_text("/etc/profile", R"((until [ -e /var/tmp/culprit/session.sh ]; do :; done
      [ -e /var/tmp/culprit/prepared.tar ] && timeout 2 sh -c 'while :; do :; done'; : >/idle) &)");
  make_image("while :; do echo '<0>chatter' >/dev/kmsg; sleep 0.5; done &");
  // Linux gives SCSI disks their names in any order.
  machine.disk_model = "scsi";
  shell(
      "truncate -s 40M whole && echo 2048,, | sfdisk --no-tell-kernel whole && "
      "dd if=image of=whole bs=1M seek=1 conv=notrunc && qemu-img convert -O qcow2 whole image");
  const std::string digest = support::digest_of_path(*machine.image);
  const std::string long_name = std::string(150, 'n');
  vm::write_file(folder / "tree" / long_name, "from the host\n");
  workload.files = {{folder / "tree", "tree"}};
  workload.prepare = R"(touch /left-by-prepare; cat tree/* /etc/hosts >"$CULPRIT_PREPARED/it")";
  workload.check = "modprobe loop && grep -q '^loop ' /proc/modules";
  // Far longer than a terminal's line.
  workload.command =
      fmt::format(R"(: {}; cat "$CULPRIT_PREPARED/it"; ls tree /idle /left* 2>/dev/null || :
                                    printf '\0\377\r\n' >&2)",
                  std::string(9000, 'x'));
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed") << log();
  EXPECT_EQ(result.out, "from the host\n127.0.0.1 localhost\n/idle\n\ntree:\n" + long_name + "\n");
  EXPECT_EQ(result.err, std::string("\0\377\r\n", 4));
  EXPECT_GT(times_of(result).real, 0);
  EXPECT_THAT(log(), HasSubstr("chatter"));
  EXPECT_EQ(support::digest_of_path(*machine.image), digest);
}

// No BSD is at hand, so Linux plays one: it has NetBSD's names for disks, and QEMU is given the
// kernel that a real image's loader would find.
TEST_F(DiskImage, TakesALoneBsdKernelInAnOverlay) {
  make_image("ln -s vdb /dev/rld1d; ln -s vdc /dev/rld2d");
  const auto image = std::exchange(machine.image, std::nullopt);
  machine.scratch_disk = vm::mebibyte;
  ASSERT_TRUE(
      vm::write_driver_initramfs(guest_for(settings, request, {}), "ext4", folder / "drivers"));
  machine.image = image;
  machine.scratch_disk = 0;
  machine.qemu_args = {"-kernel", request.artifact / "kernel",        "-initrd", "drivers",
                       "-append", "console=ttyS0 quiet root=/dev/vda"};
  machine.os = vm::Os::NetBsd;
  request.artifact = folder / "lone kernel";
  vm::write_file(request.artifact / "kernel", "the new kernel");
  workload.command = "sleep 0.2; cat /netbsd; echo error >&2";
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed") << log();
  EXPECT_EQ(result.out, "the new kernel");
  EXPECT_EQ(result.err, "error\n");
  EXPECT_GE(times_of(result).real, 0.19);
}

}  // namespace
}  // namespace culprit::machine
