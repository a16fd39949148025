#include "vm/session/console.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "vm/session/bundle.h"
#include "vm/session/channel.h"

namespace culprit::vm {
namespace {

using ::testing::ElementsAre;
using Kind = Symptom::Kind;

std::optional<ConsoleFailure> failure_in(Os os, std::string_view bytes, std::size_t piece) {
  PlainText plain;
  ConsoleWatcher watcher(os);
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    watcher.feed(plain.feed(bytes.substr(at, piece)));
  }
  return watcher.failure();
}

TEST(Console, FindsTroubleHoweverTheBytesAreSplit) {
  struct Case {
    Os os;
    std::string_view bytes;
    Kind kind;
    std::string_view line;
  };
  const std::vector<Case> cases{
      {Os::Linux, "login: [ 3.1] Kernel panic - not syncing: Oops\r\nKernel panic - not syncing: 2",
       Kind::Panic, "login: [ 3.1] Kernel panic - not syncing: Oops"},
      {Os::Linux, "[ 1.0] Kernel panic - not syncing: VFS: Unable to mount root fs on x\r\n",
       Kind::CannotBoot, "Kernel panic - not syncing: VFS: Unable to mount root fs on x"},
      {Os::Linux, "\033[1;31mreboot:\033[0m System halted\n\r", Kind::Halted,
       "reboot: System halted"},
      {Os::NetBsd, "[   5.0300] panic: kernel diagnostic assertion\r\n", Kind::Panic,
       "panic: kernel diagnostic assertion"},
      {Os::NetBsd, "boot device: <unknown>\r\nroot device: ", Kind::CannotBoot, "root device: "},
      {Os::Linux, "[ 7.0] Oops: 0002 [#1] PREEMPT SMP\r\n", Kind::Panic,
       "Oops: 0002 [#1] PREEMPT SMP"},
      {Os::Linux, "\r\ngrub> ", Kind::AtLoader, "grub> "},
      {Os::Linux, "Entering emergency mode. Exit\n", Kind::CannotBoot,
       "Entering emergency mode. Exit"},
      {Os::NetBsd, ">> NetBSD/x86 BIOS Boot\r\n> \r\n", Kind::AtLoader, "> "},
      {Os::NetBsd, "boot: hd0a:netbsd: bad\r\n|\b/\bshort\r\nboot: hd0a:netbsd: bad\r\n",
       Kind::AtLoader, "boot: hd0a:netbsd: bad"},
      {Os::FreeBsd, "\r\nOK \r\nOK ", Kind::AtLoader, "OK "},
      {Os::Other, "cpu 0: panic: kfree\n", Kind::Panic, "cpu 0: panic: kfree"},
      {Os::NetBsd, "text\r\ndb{0}> ", Kind::Panic, "db{0}> "},
      {Os::FreeBsd, "\r\nFatal trap 12: page fault\r\n", Kind::Panic, "Fatal trap 12: page fault"},
      {Os::FreeBsd, "Enter full pathname of shell or RETURN for /bin/sh: ", Kind::CannotBoot,
       "Enter full pathname of shell or RETURN for /bin/sh: "},
  };
  for (const Case& each : cases) {
    for (const std::size_t piece : {1, 2, 7, 1000}) {
      const auto found = failure_in(each.os, each.bytes, piece);
      ASSERT_TRUE(found) << each.bytes;
      EXPECT_EQ(found->symptom.kind, each.kind) << each.bytes;
      EXPECT_EQ(found->line, each.line);
    }
  }
}

TEST(Console, AHealthyBootIsNoTrouble) {
  EXPECT_FALSE(failure_in(Os::Linux, "Command line: oops=panic panic=-1\r\npanic: a Go daemon", 1));
  EXPECT_FALSE(failure_in(
      Os::NetBsd, "root on ld0a\r\nsavecore: reboot after panic: old\r\nddb.onpanic: 1 -> 0\r\n",
      1));
  EXPECT_FALSE(
      failure_in(Os::NetBsd, "boot: hd0a:netbsd: absent\r\nbooting hd0a:netbsd.gz\r\n", 1));
  EXPECT_FALSE(failure_in(Os::FreeBsd, "Trying to mount root from ufs:/dev/gpt/rootfs\r\n", 1));
}

TEST(Console, AShellThatWaitsForAQuoteIsNoLoader) {
  ConsoleWatcher watcher(Os::NetBsd);
  watcher.feed("> quoted text in a banner\n");
  watcher.note_booted();
  watcher.feed("> \n");
  EXPECT_FALSE(watcher.failure());
}

TEST(Channel, AMarkerSurvivesAKernelMessageAnywhere) {
  const std::string sent = "@culprit:4:command:0@@culprit:4:command:0@@culprit:4:command:0@";
  for (std::size_t at = 0; at <= sent.size(); ++at) {
    ChannelReader reader;
    std::vector<Stage> stages;
    for (const char byte : sent.substr(0, at) + "[ 1.5] user@host: 7\r\n" + sent.substr(at)) {
      std::ranges::copy(reader.feed({&byte, 1}), std::back_inserter(stages));
    }
    EXPECT_THAT(stages, ElementsAre(Stage::Command)) << at;
  }
}

TEST(Channel, ResultsAreBytesWhateverTheyLookLike) {
  ChannelReader reader;
  EXPECT_THAT(reader.feed("Welcome\n@culprit:1:results:20@@culprit:2:"),
              ElementsAre(Stage::Results));
  EXPECT_FALSE(reader.results());
  EXPECT_THAT(reader.feed("done:0@\r\nlogout"), ElementsAre());
  EXPECT_EQ(reader.results(), "@culprit:2:done:0@\r\n");
}

TEST(Channel, AbsurdResultsAreNotWaitedFor) {
  ChannelReader reader;
  reader.feed("@culprit:1:results:99999999999999@");
  ASSERT_TRUE(reader.results());
  EXPECT_EQ(result_from(read_tar(*reader.results(), 100), {}).outcome, Outcome::Transfer);
}

TEST(Channel, TheLaunchLineFitsATerminalAndItsEchoIsNoMarker) {
  for (const Os os : {Os::Linux, Os::NetBsd, Os::FreeBsd}) {
    EXPECT_LT(launch_line(os, results_limit).size(), 250);
    EXPECT_THAT(ChannelReader().feed(launch_line(os, results_limit)), ElementsAre());
  }
}

TEST(Results, TimesAreReadFromEachSystemsTimeOrNotAtAll) {
  const auto times = [](const char* text) { return parse_times(text); };
  EXPECT_EQ(times("real         1.23\nuser         0.45\nsys          0.06\n")->sys, 0.06);
  EXPECT_EQ(times("Command exited with status 1\nreal 7200.5\nuser 0\nsys 1\n")->real, 7200.5);
  EXPECT_FALSE(times("real 1\nuser 1\n"));
  EXPECT_FALSE(times("real -1\nuser 1\nsys 1\n"));
}

}  // namespace
}  // namespace culprit::vm
