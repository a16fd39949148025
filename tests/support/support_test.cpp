#include <gtest/gtest.h>

#include "support/digest.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::support {
namespace {

TEST(Text, RepairsBytesThatAreNotUtf8) {
  EXPECT_EQ(valid_utf8("Bj\xf6rn \u00e9 \xe2\x82"), "Bj\ufffdrn \u00e9 \ufffd\ufffd");
}

TEST(Text, NothingUntrustedSteersATerminal) {
  EXPECT_EQ(printable("\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\a\u009b\b"), "red\n");
  const std::string right_to_left{'\xe2', '\x80', '\xae'};
  EXPECT_EQ(one_line("a\nb\t" + right_to_left + "c\n"), "a b c");
}

TEST(Text, FormatsFiguresForPeople) {
  EXPECT_EQ(format_figure(49213456.7, "ops/s"), "49213457 ops/s");
  EXPECT_EQ(format_figure(0.2262154, ""), "0.226215");
  EXPECT_EQ(format_change(0.38), "+38.0%");
  EXPECT_EQ(format_duration(7500), "2 h 5 min");
  EXPECT_EQ(format_size(3U << 29U), "1.5 GiB");
  EXPECT_EQ(format_time(1522846789), "2018-04-04 12:59:49 UTC");
  EXPECT_EQ(count_of(1, "run"), "1 run");
  EXPECT_EQ(count_of(1234567, "run"), "1,234,567 runs");
}

TEST(Digest, IsTheStartOfSha256) {
  EXPECT_EQ(digest_of_bytes("abc"), "ba7816bf8f01cfea414140de5dae2223");
}

TEST(Digest, FactsDoNotRunTogether) {
  EXPECT_NE(digest_of_facts({{"ab", "c"}}), digest_of_facts({{"a", "bc"}}));
}

TEST(Digest, AFolderIsItsNamesBytesAndExecuteBits) {
  const auto digest_with = [](const char* name, const char* bytes, unsigned mode) {
    const vm::TemporaryFolder folder;
    vm::write_file(folder.path() / name, bytes, mode);
    return digest_of_path(folder.path());
  };
  const std::string plain = digest_with("a/b", "1", 0644);
  EXPECT_EQ(plain, digest_with("a/b", "1", 0600));
  EXPECT_NE(plain, digest_with("a/c", "1", 0644));
  EXPECT_NE(plain, digest_with("a/b", "2", 0644));
  EXPECT_NE(plain, digest_with("a/b", "1", 0755));
}

}  // namespace
}  // namespace culprit::support
