#include "vm/image/disk_image.h"

#include <gtest/gtest.h>

#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::vm {
namespace {

class Layout : public ::testing::TestWithParam<std::string> {
 protected:
  /// Of a disk of 64 MiB, on which `script` has worked, in the format under test.
  static DiskLayout layout_after(const std::string& script) {
    const TemporaryFolder folder;
    Command command = shell("set -e; PATH=$PATH:/usr/sbin; truncate -s 64M disk\n" + script +
                            "\nqemu-img convert -O " + GetParam() + " disk 'an,image'");
    command.folder = folder.path();
    const Output output = run(command);
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return layout_of(folder.path() / "an,image", folder.path());
  }

  static std::string table(const std::string& lines) {
    return "printf '" + lines + "' | sfdisk --no-tell-kernel disk\n";
  }
};

TEST_P(Layout, TheRootIsTheLargestPartitionButSwap) {
  const DiskLayout mbr = layout_after(table("label-id: 0x0012abcd\n,2M,L\n,30M,S\n,9M,L\n"));
  EXPECT_EQ(mbr.root_partition, 3);
  EXPECT_EQ(mbr.partition_uuid, "0012abcd-03");

  const std::string uuid = "01234567-89ab-4def-8123-456789abcdef";
  const DiskLayout gpt =
      layout_after(table("label: gpt\n,2M,U\nsize=9M, uuid=" + uuid + "\n,30M,S\n"));
  EXPECT_EQ(gpt.root_partition, 2);
  EXPECT_EQ(gpt.partition_uuid, uuid);

  EXPECT_EQ(layout_after("").root_partition, 0);
}

TEST_P(Layout, NamesTheRootsFileSystem) {
  const std::string uuid = "01234567-89ab-4def-8123-456789abcdef";
  const DiskLayout layout = layout_after(table("2048,2M\n8192,20M\n") + "mke2fs -q -t ext4 -U " +
                                         uuid + " -E offset=4194304 disk 20M");
  EXPECT_EQ(layout.file_system, "ext4");
  EXPECT_EQ(layout.file_system_uuid, uuid);
  EXPECT_EQ(layout_after("mke2fs -q -t ext2 disk").file_system, "ext2");
}

TEST_P(Layout, AnEfiPartitionNeedsUefiUnlessABiosFindsCodeToo) {
  const std::string efi = table("label: gpt\n,2M,U\n,9M,L\n");
  EXPECT_TRUE(layout_after(efi).needs_uefi);
  EXPECT_FALSE(layout_after(efi + "printf code | dd of=disk conv=notrunc").needs_uefi);
  EXPECT_FALSE(layout_after(table("label: gpt\n,9M,L\n")).needs_uefi);
}

INSTANTIATE_TEST_SUITE_P(, Layout, ::testing::Values("raw", "qcow2"),
                         [](const auto& format) { return format.param; });

}  // namespace
}  // namespace culprit::vm
