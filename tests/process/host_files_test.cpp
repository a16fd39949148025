#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "vm/host/disk_space.h"
#include "vm/host/file_lock.h"
#include "vm/host/text.h"

namespace culprit::vm {
namespace {

TEST(Text, EscapeSequencesGoHoweverTheBytesAreSplit) {
  const std::string bytes =
      "\033[1;31mred\033[0m \033]0;title\a\033]3008;start=1\033\\\033c\033(Bé \033]open\nkept\033é";
  EXPECT_EQ(without_escapes(bytes), "red é \nkepté");
  EscapeFilter filter;
  std::string text;
  for (const char byte : bytes) {
    text += filter.feed({&byte, 1});
  }
  EXPECT_EQ(text, without_escapes(bytes));
}

TEST(Text, AFileFromWindowsReadsLikeAnyOther) {
  const TemporaryFolder folder;
  write_file(folder.path() / "text", "\xEF\xBB\xBFone\r\n\r\ntwo\r\n");
  EXPECT_EQ(read_text_file(folder.path() / "text"), "one\n\ntwo\n");
}

TEST(FileLock, SaysForWhomItWaitsAndOnlyIfItMust) {
  const TemporaryFolder folder;
  const auto file = folder.path() / "new/lock";
  std::vector<std::vector<int>> waits;
  Descriptor held;
  const auto note_and_release = [&](const std::vector<int>& holders) {
    waits.push_back(holders);
    held = {};
  };
  held = lock_file(file, note_and_release);
  wait_for_lock(held, LockMode::Shared);
  wait_for_lock(Descriptor::open(file, O_RDONLY), LockMode::Shared, note_and_release);
  EXPECT_THAT(waits, ::testing::IsEmpty());
  lock_file(file, note_and_release);
  EXPECT_THAT(waits, ::testing::ElementsAre(std::vector{::getpid()}));
}

TEST(DiskSpace, AComplaintIsRecognised) {
  EXPECT_TRUE(says_disk_is_full("cc1: write error: No space left on device\n"));
  EXPECT_FALSE(says_disk_is_full("error: no space after the comma"));
}

}  // namespace
}  // namespace culprit::vm
