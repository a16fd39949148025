#include <fmt/format.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Programs : public Project {
 protected:
  /// A rig that counts its boots, and is this host.
  void use_rig() {
    exported["BOOTS"] = home() / "boots";
    config.machine = R"(kind = "command"
                        boot = 'echo >> "$BOOTS"'
                        run = 'sh -c "$CULPRIT_COMMAND"')";
  }
  std::int64_t boots() const {
    return static_cast<std::int64_t>(vm::read_file(home() / "boots").size());
  }
};

TEST_F(Programs, ACommitThatMovesSeveralPointsIsOneFindingAndIsFoundOnce) {
  make_history(64, {{41, {{"cost", "150\n"}}}});
  config.workload_command =
      R"sh(echo value $((100 + (THREADS - 1) * $(cat "$CULPRIT_OUT/cost"))))sh";
  config.workload = "sweep = { THREADS = [1, 2, 4] }";
  const nlohmann::json found = search();

  EXPECT_THAT(culprits_in(found), ElementsAre(commits[41], commits[41]));
  EXPECT_EQ(found["steps"][1]["number"], 1);
  EXPECT_EQ(found["steps"][0]["metric"], "value[THREADS=4]");
  EXPECT_LE(found["cost"]["builds"], 20);
  EXPECT_THAT(culprit({"report"}).out, AllOf(ContainsRegex("THREADS=1 +100 +100 +.0.0% +not found"),
                                             ContainsRegex("THREADS=4 +400 +550 +.37.5% +yes")));
  EXPECT_THAT(culprit({"report", "--format", "html"}).out, HasSubstr("value by THREADS"));
  EXPECT_THAT(culprit({"verify", "1"}).out, HasSubstr("takes back 100%"));
  EXPECT_EQ(search({"--workload", "default"})["metrics"].size(), 3U);
}

TEST_F(Programs, SlowBootsNameNoCommitHoweverWellTheirSamplesAgree) {
  make_history(8);
  use_rig();
  config.workload_command =
      fmt::format("echo value $((100 + 30 * ($(cksum <{} | cut -d' ' -f1) % 3 == 0)))",
                  vm::shell_quote(home() / "boots"));
  config.workload = "repeats = 3";
  culprit({"run", "old..new", "--max-runs", "60"});

  EXPECT_THAT(culprits_in(report()), IsEmpty());
  EXPECT_EQ(sql("SELECT count(*) FROM measurements"), boots());
  EXPECT_EQ(sql("SELECT count(*) FROM earlier_samples"), 2 * boots());
}

TEST_F(Programs, PointsShareABootInASearchAndInAComparison) {
  make_history(8, {{5, {{"cost", "150\n"}}}});
  use_rig();
  config.machine += "\nshare_boots = true";
  config.workload = "sweep = { N = [1, 2] }";
  EXPECT_THAT(culprits_in(search()), AllOf(Each(commits[5]), ::testing::SizeIs(2)));
  EXPECT_THAT(culprit({"compare", "old", "new"}).out,
              HasSubstr("worse in value[N=1] and value[N=2]"));
  EXPECT_GT(sql("SELECT count(*) FROM runs"), 1.8 * static_cast<double>(boots()));
}

TEST_F(Programs, PeakMemoryIsThatOfTheCommand) {
  make_history(1, {{1, {{"cost", "400\n"}}}});
  config.workload_command =
      R"(dd if=/dev/zero of=/dev/null count=1 bs=$(cat "$CULPRIT_OUT/cost")00K)";
  config.metrics = "[[metric]]\nname = 'Peak-Memory'";
  const nlohmann::json step = search()["steps"].at(0);
  EXPECT_NEAR(step["level_after"].get<double>() - step["level_before"].get<double>(),
              30000 / 1024.0, 1);
}

TEST_F(Programs, DoctorSaysWhetherBootsOrSamplesVary) {
  make_history(1);
  use_rig();
  config.workload_command =
      fmt::format("echo value $((100 + 9 * $(wc -c <{})))", vm::shell_quote(home() / "boots"));
  EXPECT_THAT(culprit({"doctor"}).out,
              HasSubstr(" 0.0% between the samples of a boot; repeats = 1 is best"));
  config.workload_command = "mkdir once; echo value 1";
  const vm::Output unrepeatable = culprit({"doctor"});
  EXPECT_TRUE(unrepeatable.exit.ok());
  EXPECT_THAT(unrepeatable.out, HasSubstr("`reset`"));
}

TEST_F(Programs, WhatIsReadyMadeIsKnownByItsPathAndItsId) {
  make_history(1);
  vm::write_file(home() / "a/cost", "100\n");
  vm::write_file(home() / "b/cost", "120\n");
  const std::string said = culprit({"compare", "./a", "./b"}).err;
  const std::string id = said.substr(said.find("./b is image ") + 13, 8);

  EXPECT_THAT(culprit({"log", id}).out,
              AllOf(HasSubstr("value 120"), ::testing::Not(HasSubstr("value 100"))));
  EXPECT_THAT(culprit({"log", "./a"}).out, HasSubstr("value 100"));
  EXPECT_THAT(culprit({"doctor", id, "--runs", "1"}).out, HasSubstr("value: 120"));
}

}  // namespace
}  // namespace culprit::e2e
