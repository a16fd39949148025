
#include <csignal>
#include <set>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Sets n to how many runs there have been, this one included, and cost to the build's.
constexpr auto counted_run =
    "cost=$(cat \"$CULPRIT_OUT/cost\"); echo $cost >>runs; n=$(wc -l <runs)\n";

class Compare : public Project {
 protected:
  /// "old" costs 100, commit 1 too, and from commit 2 to "new" it is 130.
  Compare() { make_history(3, {{2, {{"cost", "130\n"}}}}); }

  nlohmann::json compare(Words arguments, int exit_code = 0) const {
    arguments.insert(arguments.begin(), {"compare", "--format", "json"});
    const vm::Output output = culprit(arguments);
    EXPECT_EQ(output.exit.code, exit_code) << output.err;
    return nlohmann::json::parse(output.out);
  }

  static nlohmann::json cell(const nlohmann::json& table, std::size_t column, std::size_t row = 0) {
    return table.at("metrics").at(row).at("cells").at(column);
  }

  static Words verdicts(const nlohmann::json& table, std::size_t row = 0) {
    Words all;
    for (const auto& one : table.at("metrics").at(row).at("cells")) {
      all.push_back(one.at("runs") == 0 ? "none" : one.at("verdict"));
    }
    return all;
  }

  static double change(const nlohmann::json& table, std::size_t column) {
    return cell(table, column).at("difference").at("change");
  }

  static Words texts(const nlohmann::json& list) { return list.get<Words>(); }

  void tag_commit(const std::string& name, const Files& files) {
    repo.git({"tag", name, repo.commit_each({files}).back()});
  }

  void ready_made(const std::string& folder, const std::string& cost) const {
    std::filesystem::create_directory(home() / folder);
    vm::write_file(home() / folder / "cost", cost);
  }

  /// Runs a line as a person would who pastes it.
  vm::Output paste(const std::string& line) const {
    vm::Command shell = command({});
    shell.arguments = {"sh", "-c", R"(culprit() { "$0" "$@"; }; )" + line, CULPRIT_PROGRAM};
    return vm::run(shell, {.timeout = std::chrono::minutes(9)});
  }
};

TEST_F(Compare, TellsWorseFromNoiseAndEndsWithTheLineThatBisects) {
  const auto table = compare({"old", commits[1], "new"});
  EXPECT_EQ(table.at("state"), "finished");
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "within_noise", "worse"));
  EXPECT_NEAR(cell(table, 0).at("centre"), 100, 1e-6);
  EXPECT_NEAR(change(table, 2), 0.3, 1e-6);
  EXPECT_EQ(table.at("cost").at("builds"), 3);
  EXPECT_THAT(culprit({"compare", "old", commits[1], "new"}).out,
              ::testing::EndsWith("culprit run old..new\n"));
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), table.at("cost").at("runs"));
}

TEST_F(Compare, ItsLineWorksAsTypedAndTheSearchReusesItsMeasurements) {
  repo.git({"tag", "it's;$new", "new"});
  const auto table = compare({"it's;$new", "old", "--state-dir", "my state"});
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "better"));
  ASSERT_EQ(table.at("bisect_commands").size(), 1U);
  const vm::Output pasted = paste(texts(table.at("bisect_commands"))[0] + " --format json");
  ASSERT_TRUE(pasted.exit.ok()) << pasted.err;
  const auto found = nlohmann::json::parse(pasted.out);
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[2]));
  // The ends are not built again; one commit is, to confirm the step.
  EXPECT_LE(found.at("cost").at("builds"), 2 + 1);
  std::set<std::int64_t> used;
  for (const auto& measurement : found.at("measurements")) {
    used.insert(measurement.at("run_id").get<std::int64_t>());
  }
  for (const auto& measurement : table.at("measurements")) {
    EXPECT_THAT(used, Contains(measurement.at("run_id").get<std::int64_t>()));
  }
}

TEST_F(Compare, OldRunsOfADriftedMachineMakeNoDifferenceAndReportKeepsTheSearch) {
  config.workload_command = "echo value $(($(cat \"$CULPRIT_OUT/cost\") * $(cat slowness)))";
  vm::write_file(home() / "slowness", "1");
  const auto searched = search();
  tag_commit("twin", {{"cost", "100\n"}});
  vm::write_file(home() / "slowness", "2");
  const auto table = compare({"old", "twin"});
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "within_noise"));
  EXPECT_NEAR(cell(table, 0).at("centre"), 200, 1e-6);
  EXPECT_EQ(report().at("new_end"), searched.at("new_end"));
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[2]));

  vm::write_file(home() / "slowness", "3");
  EXPECT_NEAR(cell(compare({"old", "twin"}), 0).at("centre"), 200, 1e-6);
  EXPECT_NEAR(cell(compare({"old", "twin", "--fresh"}), 0).at("centre"), 300, 1e-6);
}

TEST_F(Compare, StopsAtALimitAndResumesOnAMachineThatHasSinceSlowed) {
  config.workload_command = std::string(counted_run) + "echo value $((n > 3 ? 2 * cost : cost))";
  const auto so_far = compare({"old", commits[1], "--max-runs", "3"}, 3);
  EXPECT_EQ(so_far.at("state"), "unfinished");
  EXPECT_EQ(so_far.at("measurements").size(), 3U);
  const auto table = compare({"old", commits[1]});
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "within_noise"));
  EXPECT_EQ(table.at("measurements").at(0), so_far.at("measurements").at(0));
  EXPECT_EQ(table.at("cost").at("builds"), 2);
}

TEST_F(Compare, ATimeLimitOrASignalLeavesNothingRunning) {
  config.workload_command = "touch started; sleep 500";
  EXPECT_THAT(verdicts(compare({"old", "new", "--max-time", "1s"}, 3)),
              ElementsAre("none", "none"));
  std::filesystem::remove(home() / "started");
  vm::Process running = start({"compare", "old", "new"});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(home() / "started"); }));
  ::kill(running.id(), SIGTERM);
  EXPECT_EQ(running.wait(std::chrono::minutes(2)).value_or(vm::Exit()).code, 128 + SIGTERM);
  EXPECT_THAT(workers_left(), IsEmpty());
}

TEST_F(Compare, RoundsAreInARandomOrderThatTheSeedFixesAndTheyEnd) {
  // Noise far above the threshold, so that nothing is decided.
  config.workload_command =
      std::string(counted_run) + "echo value $((cost + n * n * 37 % 11 * 90))";
  const auto order_with = [&](const std::string& seed) {
    config.search = "seed = " + seed;
    std::filesystem::remove(home() / "runs");
    const auto table = compare({"old", "new", "--max-rounds", "6", "--fresh"});
    EXPECT_THAT(verdicts(table), ElementsAre("baseline", "undecided"));
    EXPECT_THAT(texts(table.at("notes")), ElementsAre(HasSubstr("6 rounds did not decide")));
    EXPECT_THAT(table.at("bisect_commands"), IsEmpty());
    return vm::read_file(home() / "runs");
  };
  const std::string order = order_with("1");
  std::multiset<std::string> rounds;
  for (std::size_t at = 0; at < order.size(); at += 8) {
    rounds.insert(order.substr(at, 8));
  }
  EXPECT_EQ(rounds.size(), 6U);
  EXPECT_THAT(std::set(rounds.begin(), rounds.end()), ElementsAre("100\n130\n", "130\n100\n"));
  EXPECT_EQ(order_with("1"), order);
  EXPECT_NE(order_with("2"), order);
}

TEST_F(Compare, UnrelatedRevisionsAreComparedAndHaveNoRange) {
  repo.git({"checkout", "-q", "--orphan", "other"});
  vm::write_file(home() / "repo/cost", "50\n");
  repo.git({"add", "cost"});
  repo.git({"commit", "-qm", "Start anew"});
  const auto table = compare({"old", "other", "--fail-on-regression"});
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "better"));
  EXPECT_THAT(table.at("bisect_commands"), IsEmpty());
}

TEST_F(Compare, ReadyMadeArtifactsNeedNoSourceOrBuildAndTheirUnitsAreConverted) {
  ready_made("a", "rate 900 Mbits/sec\n");
  ready_made("b", "rate 1.8 Gbits/sec\n");
  vm::write_file(home() / "plain.toml", R"toml(
[machine]
kind = "host"
[workload]
command = 'cat "$CULPRIT_OUT/cost"'
[[metric]]
name = "rate"
regex = 'rate (\S+ \S+)'
better = "higher"
)toml");
  const auto table = compare({"a", "./b", "--config", "plain.toml"});
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "better"));
  EXPECT_NEAR(change(table, 1), 1, 1e-6);
  EXPECT_EQ(table.at("cost").at("builds"), 0);
  EXPECT_THAT(table.at("bisect_commands"), IsEmpty());
  EXPECT_TRUE(refused(culprit({"compare", "a", "old", "-c", "plain.toml"}), "[build]"));
}

TEST_F(Compare, VariantsMultiplyTheColumnsAndEachIsBisectedByItself) {
  config.more = R"toml(
[variant.flat]
build.command = 'echo 100 >"$CULPRIT_OUT/cost"'
[variant.half]
build.command = 'echo $(($(cat cost) / 2)) >"$CULPRIT_OUT/cost"'
)toml";
  const auto table = compare({"old", "new", "--fail-on-regression"}, 1);
  EXPECT_EQ(table.at("columns").at(3).at("label"), "new [half]");
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "within_noise", "better", "better"));
  EXPECT_THAT(texts(table.at("notes")),
              ElementsAre("new [half] against old [half]: value +30.0% (worse)."));
  EXPECT_THAT(texts(table.at("bisect_commands")),
              ElementsAre("culprit run old..new --variant half"));

  const auto one = compare({"old", "--variant", "half", "--variant", "flat"});
  EXPECT_THAT(verdicts(one), ElementsAre("baseline", "worse"));
  EXPECT_EQ(one.at("cost").at("builds"), 0);
  EXPECT_THAT(one.at("bisect_commands"), IsEmpty());
}

TEST_F(Compare, EachWorkloadHasItsRowsAndSeveralJobsShareTheWork) {
  vm::write_file(home() / "two.toml", R"toml(
source.repo = "repo"
build.command = 'cp cost "$CULPRIT_OUT"'
machine.kind = "host"
search.jobs = 3
[[workload]]
name = "steady"
command = 'echo 7'
[[workload]]
name = "costly"
command = 'cat "$CULPRIT_OUT/cost"'
[[metric]]
name = "value"
regex = '(\d+)'
)toml");
  const auto table = compare({"old", "new", "-c", "two.toml"});
  EXPECT_EQ(table.at("metrics").at(1).at("name"), "costly.value");
  EXPECT_THAT(verdicts(table, 0), ElementsAre("baseline", "within_noise"));
  EXPECT_THAT(verdicts(table, 1), ElementsAre("baseline", "worse"));
  EXPECT_EQ(table.at("cost").at("builds"), 2);
  EXPECT_THAT(texts(table.at("bisect_commands")),
              ElementsAre("culprit run old..new --workload costly --config two.toml"));
}

TEST_F(Compare, ARevisionAgainstItselfShowsTheNoise) {
  const auto table = compare({"new", "new"});
  EXPECT_THAT(verdicts(table), ElementsAre("baseline", "within_noise"));
  EXPECT_EQ(table.at("measurements").size(), table.at("cost").at("runs"));
  EXPECT_THAT(texts(table.at("notes")), ElementsAre(HasSubstr("new (2) is the same as new")));
}

TEST_F(Compare, ColumnsThatFailAreShownAndOneFlakyRunCondemnsNothing) {
  tag_commit("crashes", {{"cost", "0\n"}});
  tag_commit("unbuilt", {{"broken", "yes"}});
  config.workload_command = std::string(counted_run) +
                            "test $cost != 0 || { echo crashed >&2; exit 1; }\n"
                            "if test $cost = 130 && mkdir once; then exit 1; fi; echo value $cost";
  const auto table = compare({"unbuilt", "old", "new", "crashes"});
  EXPECT_THAT(verdicts(table), ElementsAre("none", "baseline", "worse", "none"));
  const auto& columns = table.at("columns");
  EXPECT_EQ(columns.at(0).at("failure").at("kind"), "build");
  EXPECT_TRUE(columns.at(2).at("failure").is_null());
  EXPECT_EQ(columns.at(3).at("failure").at("kind"), "workload");
  EXPECT_THAT(columns.at(3).at("failure").at("reason").get<std::string>(), HasSubstr("crashed"));
  EXPECT_THAT(texts(table.at("notes")), Contains(HasSubstr("new failed in 1 of")));
  EXPECT_THAT(texts(table.at("bisect_commands")), ElementsAre("culprit run old..new"));

  EXPECT_THAT(verdicts(compare({"old", "unbuilt", "--fail-on-regression"}, 1)),
              ElementsAre("baseline", "none"));
  EXPECT_THAT(verdicts(compare({"unbuilt", "old", "--fail-on-regression"})),
              ElementsAre("none", "baseline"));
}

TEST_F(Compare, WhenNothingWorksItSaysSoAndTriesAgainOnceMended) {
  config.build_command = R"(test -e "$PROJECT/tool" && cp cost "$CULPRIT_OUT")";
  config.workload_command = R"(cat data && echo value $(cat "$CULPRIT_OUT/cost"))";
  EXPECT_TRUE(refused(culprit({"compare", "old", "new"}), "For old (build)"));
  vm::write_file(home() / "tool", "");
  EXPECT_TRUE(refused(culprit({"compare", "old", "new"}), "For old (workload)"));
  vm::write_file(home() / "data", "");
  EXPECT_THAT(verdicts(compare({"old", "new"})), ElementsAre("baseline", "worse"));
}

TEST_F(Compare, ARegexThatNeverMatchesIsRefusedAfterOneRound) {
  config.metrics += "\n[[metric]]\nname = \"typo\"\nregex = 'valeu (\\S+)'";
  EXPECT_TRUE(refused(culprit({"compare", "old", "new"}), "typo"));
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), 2);
}

TEST_F(Compare, AMetricThatIsOnlyRecordedIsNoRegression) {
  config.workload_command = "echo steady 5; " + config.workload_command;
  config.metrics += "\nbisect = false\n[[metric]]\nname = \"steady\"\nregex = 'steady (\\S+)'";
  const auto table = compare({"old", "new", "--fail-on-regression"});
  EXPECT_NEAR(change(table, 1), 0.3, 1e-6);
  EXPECT_THAT(table.at("bisect_commands"), IsEmpty());
}

TEST_F(Compare, AChangeBelowTheThresholdIsNoRegression) {
  tag_commit("slightly", {{"cost", "102.5\n"}});
  const auto table = compare({"old", "slightly", "--fail-on-regression"});
  EXPECT_NEAR(change(table, 1), 0.025, 1e-6);
  EXPECT_THAT(table.at("bisect_commands"), IsEmpty());
}

TEST_F(Compare, ComesInEveryFormat) {
  for (const std::string format : {"text", "csv", "markdown", "html", "svg", "junit"}) {
    const vm::Output output = culprit({"compare", "old", "new", "--format", format, "-o", "out"});
    ASSERT_TRUE(output.exit.ok()) << output.err;
    EXPECT_THAT(output.out, IsEmpty());
    EXPECT_THAT(vm::read_file(home() / "out"), HasSubstr("130")) << format;
  }
}

TEST_F(Compare, RefusesBadInputBeforeAnyBuild) {
  const auto attempt = [&](Words arguments) {
    arguments.insert(arguments.begin(), "compare");
    return culprit(arguments);
  };
  EXPECT_TRUE(refused(attempt({"old"}), "needs two columns"));
  EXPECT_TRUE(refused(attempt({"old..new"}), "is a range"));
  EXPECT_TRUE(refused(attempt({"old", "nwe"}), "unknown revision \"nwe\""));
  EXPECT_TRUE(refused(attempt({"old", "./bzImage"}), "missing or empty"));
  EXPECT_TRUE(refused(attempt({"old", "."}), "culprit's own state"));
  EXPECT_TRUE(refused(attempt({"old", "new", "--variant", "fast"}), "[variant.fast]"));
  EXPECT_TRUE(refused(attempt({"old", "new", "--workload", "fast"}), "no workload named"));
  EXPECT_TRUE(refused(attempt({"old", "new", "--format", "pdf"}), "--format"));
  EXPECT_TRUE(refused(attempt(Words(65, "old")), "at most 64"));
  EXPECT_EQ(sql("SELECT count(*) FROM probes"), 0);
}

}  // namespace
}  // namespace culprit::e2e
