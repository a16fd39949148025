#include "vm/session/dialogue.h"

#include <gmock/gmock.h>

namespace culprit::vm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Dialogues : public ::testing::Test {
 protected:
  /// The guest prints this, byte by byte, and is then silent for a second. Returns what is typed.
  std::string hear(std::string_view text) {
    if (!dialogue) {
      dialogue.emplace(workload, [this] { return static_cast<double>(now.count()) / 1000; });
    }
    for (const char byte : text) {
      dialogue->feed({&byte, 1}, now);
    }
    dialogue->feed("", now += std::chrono::seconds(1));
    const Dialogue::News news = dialogue->take_news();
    stages.insert(stages.end(), news.stages.begin(), news.stages.end());
    return news.keys;
  }

  const std::optional<SessionResult>& result() const { return dialogue.value().result(); }

  WorkloadSpec workload{.console = Console{.ready = R"(\$ $)"}};
  Console& console = workload.console.value();
  std::optional<Dialogue> dialogue;
  Dialogue::Time now{};
  std::vector<Stage> stages;
};

TEST_F(Dialogues, EachLineIsTypedAtAPromptAndOnlyTheLastIsTimed) {
  workload.setup = "one\n\ntwo\n";
  workload.warmups = 1;
  workload.command = "bench";
  EXPECT_EQ(hear("costs $ 5\n"), "");
  EXPECT_EQ(hear("$ "), "one\r");
  EXPECT_EQ(hear("one\n$ "), "two\r");
  EXPECT_EQ(hear("two\n$ "), "bench\r");
  EXPECT_EQ(hear("bench\ncold 9\n$ "), "bench\r");
  hear("bench\n");
  hear("");
  hear("warm 3\n$ ");
  EXPECT_EQ(result().value().out, "warm 3\n$ \n");
  EXPECT_EQ(result().value().err, interval_line("real", 2));
  EXPECT_EQ(dialogue.value().ready_at(), 1);
  EXPECT_THAT(stages,
              ElementsAre(Stage::Boot, Stage::Setup, Stage::Setup, Stage::WarmUp, Stage::Command));
}

TEST_F(Dialogues, NeitherTheEchoNorHalfANumberEndsTheCommand) {
  workload.command = "bench && echo took 0";
  console.until = R"(took \d+)";
  hear("$ ");
  hear("bench && echo took 0\ntook 1");
  EXPECT_FALSE(result());
  hear("23\nlater\n");
  EXPECT_EQ(result().value().out, "took 123\n");
}

TEST_F(Dialogues, AGuestThatTakesNoInputGivesAllItsConsole) {
  console = {.until = "login: "};
  EXPECT_EQ(hear("score 7\nhost login: "), "");
  hear("");
  hear("");
  EXPECT_EQ(result().value().out, "score 7\nhost login: \n");
  EXPECT_EQ(result().value().err, interval_line("real", 0));
}

TEST_F(Dialogues, ALineOfFailureEndsIt) {
  workload.command = "bench";
  console.failure = "^exec .* failed";
  hear("$ ");
  hear("bench\nexec bench failed\n$ ");
  EXPECT_EQ(result().value().outcome, Outcome::Workload);
  EXPECT_EQ(result().value().reason, "the workload's command failed: exec bench failed");
}

TEST(Intervals, RunFromTheFirstLineThatShowsOneEndToTheNextThatShowsTheOther) {
  double now = 0;
  IntervalTimer timer({{"boot", {}}, {"tick", {"tick", "tick"}}, {"open", {"tick", "never"}}},
                      [&] { return now; });
  for (const char* piece : {"ti", "ck", " tick\n", "other\n", "tick\n", "tick\n"}) {
    ++now;
    timer.feed(piece);
  }
  timer.note_ready([] { return 7; });
  timer.note_ready([] { return 8; });
  SessionResult result;
  timer.report(result);
  EXPECT_EQ(result.err, interval_line("boot", 7) + interval_line("tick", 3));
  EXPECT_THAT(result.notes, HasSubstr("did not show the `to` of the interval open"));
}

}  // namespace
}  // namespace culprit::vm
