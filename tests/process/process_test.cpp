#include "vm/host/process.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "vm/host/bounded_text.h"
#include "vm/host/files.h"

namespace culprit::vm {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(Process, KeepsStreamsApartAndPassesInputAndEnvironment) {
  Command command = shell(R"sh(cat; echo "$GREETING ${HOME-unset} $(pwd)" >&2; exit 3)sh");
  command.env["GREETING"] = "hello";
  command.unset_env = {"HOME"};
  command.folder = "/";
  const Output output = run(command, {.input = "fed"});
  EXPECT_EQ(output.out, "fed");
  EXPECT_EQ(output.err, "hello unset /\n");
  EXPECT_EQ(describe(output.exit), "exited with 3");
}

TEST(Process, TellsASignalFromAnExitCode) {
  EXPECT_EQ(run(shell("kill -9 $$")).exit.signal, SIGKILL);
  EXPECT_EQ(run(shell("exit 9")).exit.signal, 0);
}

TEST(Process, TimesOutEvenWhileItPrintsWithoutEnd) {
  const Output output = run(shell("yes"), {.timeout = std::chrono::milliseconds(100), .limit = 64});
  EXPECT_TRUE(output.exit.timed_out);
  EXPECT_LT(output.out.size(), 128);
}

TEST(Process, KeepsTheStartAndEndOfLongOutputAndLogs) {
  const TemporaryFolder folder;
  const Output output = run(shell("seq 100000"), {.limit = 100, .log = folder.path() / "log"});
  EXPECT_TRUE(output.truncated);
  EXPECT_THAT(output.out, StartsWith("1\n2\n"));
  EXPECT_THAT(output.out, HasSubstr("[588795 bytes left out]"));
  EXPECT_THAT(output.out, EndsWith("99999\n100000\n"));
  EXPECT_EQ(read_file(folder.path() / "log"), output.out);
}

TEST(BoundedLog, AlwaysEndsWithTheLatestOutputAndLeavesEarlierLogsAlone) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "log";
  write_file(file, "earlier\n");
  BoundedLog log(file, 100);
  for (int number = 1; number <= 1000; ++number) {
    const std::string line = std::to_string(number) + '\n';
    log.append(line);
    const std::string text = read_file(file);
    ASSERT_THAT(text, ::testing::AllOf(StartsWith("earlier\n1\n"), EndsWith(line)));
    ASSERT_LT(text.size(), 220);
  }
}

TEST(Process, KillsWhatACommandLeavesInItsGroup) {
  Pipe pipe = Pipe::open();
  ASSERT_TRUE(Process(shell("sleep 1000 &"), {.out = pipe.write_end.number()})
                  .wait(std::chrono::minutes(1)));
  pipe.write_end = {};
  char byte = 0;
  EXPECT_EQ(::read(pipe.read_end.number(), &byte, 1), 0);
}

TEST(Process, PassesNoOtherDescriptor) {
  const Descriptor inheritable(::fcntl(STDERR_FILENO, F_DUPFD, 100));
  EXPECT_FALSE(
      run(shell("test -e /proc/self/fd/" + std::to_string(inheritable.number()))).exit.ok());
}

TEST(Process, ThrowsWhenItCannotStart) {
  EXPECT_THROW(run({.arguments = {"no-such-program-anywhere"}}), std::system_error);
  EXPECT_THROW(run({.arguments = {"true"}, .folder = "/no/such/folder"}), std::system_error);
}

TEST(Process, QuotedWordsStayText) {
  for (const std::string word : {"", "a b", "it's", "$(id)`id`", "a\nb", "*", "~", "A=b"}) {
    EXPECT_EQ(run(shell("printf %s " + shell_quote(word))).out, word);
  }
}

TEST(Files, AFullDiskIsAnError) {
  EXPECT_THROW(Descriptor::open("/dev/full", O_WRONLY).write("x"), std::system_error);
}

TEST(Silence, EndsACommandOnlyOnceItStopsPrinting) {
  const Output output = run(shell("for i in 1 2 3 4 5 6; do echo $i; sleep 0.3; done; sleep 600"),
                            {.silence = std::chrono::milliseconds(1500)});
  EXPECT_TRUE(output.exit.timed_out);
  EXPECT_EQ(output.out, "1\n2\n3\n4\n5\n6\n");
}

}  // namespace
}  // namespace culprit::vm
