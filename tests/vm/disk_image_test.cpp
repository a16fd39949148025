#include "vm/image/disk_image.h"

#include <gtest/gtest.h>

#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::vm {
namespace {

class FindRoot : public ::testing::TestWithParam<std::string> {
 protected:
  /// Of a disk of 64 MiB, on which `script` has worked, in the format under test.
  RootPartition root_after(const std::string& script) const {
    const TemporaryFolder folder;
    Command command = shell("set -e; PATH=$PATH:/usr/sbin; truncate -s 64M disk\n" + script +
                            "\nqemu-img convert -O " + GetParam() + " disk 'an,image'");
    command.folder = folder.path();
    const Output output = run(command);
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return find_root(folder.path() / "an,image", folder.path());
  }

  static std::string table(const std::string& lines) {
    return "printf '" + lines + "' | sfdisk --no-tell-kernel disk\n";
  }
};

TEST_P(FindRoot, ItIsTheLargestPartitionButSwap) {
  const RootPartition mbr = root_after(table("label-id: 0x0012abcd\n,2M,L\n,30M,S\n,9M,L\n"));
  EXPECT_EQ(mbr.number, 3);
  EXPECT_EQ(mbr.uuid, "0012abcd-03");

  const std::string uuid = "01234567-89ab-4def-8123-456789abcdef";
  const RootPartition gpt =
      root_after(table("label: gpt\n,2M,U\nsize=9M, uuid=" + uuid + "\n,30M,S\n"));
  EXPECT_EQ(gpt.number, 2);
  EXPECT_EQ(gpt.uuid, uuid);

  EXPECT_EQ(root_after("").number, 0);
}

INSTANTIATE_TEST_SUITE_P(, FindRoot, ::testing::Values("raw", "qcow2"),
                         [](const auto& format) { return format.param; });

}  // namespace
}  // namespace culprit::vm
