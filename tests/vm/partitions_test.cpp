#include "vm/image/partitions.h"

#include <gtest/gtest.h>

#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::vm {
namespace {

std::string disk_partitioned_by(const std::string& sfdisk_script) {
  const TemporaryFolder folder;
  const auto disk = folder.path() / "disk";
  write_file(disk, "");
  std::filesystem::resize_file(disk, 64U << 20U);
  const Output output =
      run({.arguments = {"sfdisk", "--no-tell-kernel", disk}}, {.input = sfdisk_script});
  EXPECT_TRUE(output.exit.ok()) << output.err;
  return read_file(disk, partition_table_bytes);
}

TEST(Partitions, TheRootIsTheLargestButSwap) {
  const auto mbr =
      largest_partition(disk_partitioned_by("label-id: 0x0012abcd\n,2M,L\n,30M,S\n,9M,L\n"));
  ASSERT_TRUE(mbr);
  EXPECT_EQ(mbr->number, 3);
  EXPECT_EQ(mbr->uuid, "0012abcd-03");

  const std::string uuid = "01234567-89ab-4def-8123-456789abcdef";
  const std::string disk =
      disk_partitioned_by("label: gpt\n,2M,U\nsize=9M, uuid=" + uuid + "\n,30M,S\n");
  const auto gpt = largest_partition(disk);
  ASSERT_TRUE(gpt);
  EXPECT_EQ(gpt->number, 2);
  EXPECT_EQ(gpt->uuid, uuid);

  EXPECT_FALSE(largest_partition(disk.substr(0, 1100)));
  EXPECT_FALSE(largest_partition(std::string(4096, '\0')));
}

}  // namespace
}  // namespace culprit::vm
