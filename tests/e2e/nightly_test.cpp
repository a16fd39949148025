#include <csignal>

#include "e2e/nightly_project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

/// After a first night that found nothing.
class Nightly : public NightlyProject {
 protected:
  void begin() {
    make_history(2);
    const OneNight first = night();
    ASSERT_EQ(first.exit, 0) << first;
  }
};

TEST_F(Nightly, SearchesFromAPinnedOldEndAndThenOnlyWhatIsNew) {
  config.source = "range = \"main~4..main\"\nbranch = \"main\"";
  make_history(4, {{1, {{"cost", "130"}}}});
  const OneNight first = night();
  EXPECT_EQ(first.exit, 1);
  EXPECT_THAT(first.news, ElementsAre(says("New regression F1: value +30.0% at", commits[1])));

  const OneNight idle = night();
  EXPECT_EQ(idle.exit, 0) << idle;
  EXPECT_EQ(idle.builds + idle.runs, 0);
  EXPECT_THAT(idle.news, IsEmpty());

  grow(20);
  const OneNight quiet = night({"--format", "json"});
  EXPECT_EQ(quiet.exit, 0) << quiet;
  EXPECT_EQ(quiet.builds, 1);
  EXPECT_LE(quiet.runs, 6);
  EXPECT_THAT(culprits_in(nlohmann::json::parse(quiet.out)), ElementsAre(commits[1]));
  EXPECT_THAT(file(".culprit/report.html"),
              HasSubstr(repo.git({"rev-parse", "--short=12", "main"})));
}

TEST_F(Nightly, AnnouncesARegressionAndItsFixOnceEach) {
  config.more += "\n[nightly]\nhtml = \"www/index.html\"\njunit = \"www/junit.xml\"";
  begin();
  EXPECT_EQ(file("mail"), "");
  const std::string slow = grow(4, {{"cost", "120"}});
  const OneNight bad = night();
  EXPECT_EQ(bad.exit, 1);
  EXPECT_THAT(bad.news, ElementsAre(says("New regression F1", slow)));
  EXPECT_THAT(file("mail"), StartsWith("Subject: culprit: New regression F1"));
  EXPECT_THAT(file("mail"), HasSubstr(bad.out));
  EXPECT_THAT(file("www/index.html"), HasSubstr(slow.substr(0, 12)));
  EXPECT_THAT(file("www/junit.xml"), HasSubstr("<failure"));
  EXPECT_THAT(status(), HasSubstr("Open:\n  F1  value +20.0% at " + slow.substr(0, 12)));

  const std::string fix = grow(4, {{"cost", "100"}});
  const OneNight good = night();
  EXPECT_EQ(good.exit, 0);
  EXPECT_THAT(good.news, ElementsAre(says("Fixed F1", fix)));
  EXPECT_THAT(status(), HasSubstr("No open regression"));
  EXPECT_THAT(file("www/junit.xml"), Not(HasSubstr("<failure")));

  const std::string mail = file("mail");
  EXPECT_THAT(night().news, IsEmpty());
  EXPECT_EQ(file("mail"), mail);
}

TEST_F(Nightly, ReadsTheChangesOfEachCommitOnlyOnce) {
  config.source += "\nignore = [\"notes\"]";
  begin();
  const std::string slow = grow(30, {{"cost", "120"}});
  const OneNight bad = night();
  EXPECT_THAT(bad.news, ElementsAre(says("New regression F1", slow)));
  EXPECT_LE(bad.builds, 3 + 1) << "one confirms the step";
  EXPECT_EQ(sql("SELECT sum(length(flags)) FROM inert_commits"), 32);
}

TEST_F(Nightly, AFixClosesOnlyTheRegressionOfItsSize) {
  make_history(3, {{1, {{"cost1", "10"}}}, {2, {{"cost2", "40"}}}, {3, {{"cost1", "0"}}}});
  EXPECT_EQ(night().exit, 1);
  EXPECT_THAT(status(), HasSubstr("Open:\n  F1  value +36.4% at " + commits[2].substr(0, 12)));
  EXPECT_THAT(status(), Not(HasSubstr("  F2  ")));
}

TEST_F(Nightly, AFindingKeepsItsIdWhileLimitsSpreadItOverNights) {
  begin();
  const std::string slow = grow(8, {{"cost", "150"}});
  OneNight last = night({"--max-runs", "4"});
  EXPECT_EQ(last.exit, 3) << last;
  EXPECT_THAT(last.news, IsEmpty());
  EXPECT_THAT(status(), HasSubstr("Not confirmed:\n  F1  value +50.0% somewhere in"));
  EXPECT_TRUE(refused(culprit({"ack", "F1"}), "culprit status"));

  grow(2);
  for (int more = 0; more < 10 && last.exit == 3; ++more) {
    last = night({"--max-runs", "6"});
  }
  EXPECT_EQ(last.exit, 1);
  EXPECT_THAT(last.news, ElementsAre(says("New regression F1", slow)));
}

TEST_F(Nightly, MaxTimeStopsABuildAndARegressionWinsOverThat) {
  config.build_command += " && { test ! -s hang || exec sleep 600; }";
  make_history(1, {{1, {{"cost", "150"}}}});
  EXPECT_EQ(night({"-o", "/dev/full"}).exit, 4);
  grow(1, {{"hang", "yes"}});
  const OneNight late = night({"--max-time", "1s"});
  EXPECT_EQ(late.exit, 1) << "the news that could not be printed is still due";
  EXPECT_THAT(late.out, HasSubstr("Still searching"));
  EXPECT_EQ(night({"--max-time", "0.1s"}).exit, 3);
  EXPECT_THAT(workers_left(), IsEmpty());
}

TEST_F(Nightly, AnnouncesABrokenTipOnceAndAlertsWhileItLasts) {
  config.more += "\n[nightly]\nalert_after = 2";
  begin();
  const std::string breaks = grow(3, {{"broken", "yes"}});
  const OneNight bad = night();
  EXPECT_EQ(bad.exit, 1);
  EXPECT_THAT(bad.news, ElementsAre(says("New failure F1: the branch does not build", breaks)));
  EXPECT_THAT(night().news, IsEmpty());

  grow(1);
  const OneNight still = night();
  EXPECT_EQ(still.exit, 0);
  EXPECT_THAT(still.news, ElementsAre(says("Alert: 2 nights without a measurement")));

  grow(1, {{"broken", ""}});
  const OneNight mended = night();
  EXPECT_EQ(mended.exit, 0);
  EXPECT_THAT(mended.news, ElementsAre(says("Fixed F1: the branch works again")));
  EXPECT_THAT(status(), Not(HasSubstr("Alert")));
}

TEST_F(Nightly, AnnouncesATipThatStopsBooting) {
  config.machine = R"(kind = "command"
boot = '! grep -q dead "$CULPRIT_OUT/cost"'
run = 'sh -c "$CULPRIT_COMMAND"')";
  config.workload_command = "echo value 100";
  begin();
  const std::string dead = grow(2, {{"cost", "dead"}});
  const OneNight bad = night();
  EXPECT_EQ(bad.exit, 1) << bad;
  EXPECT_THAT(bad.news, ElementsAre(says("New failure F1: the branch does not boot", dead)));
}

TEST_F(Nightly, AForcePushLosesNothingAndRepeatsNothing) {
  begin();
  const std::string slow = repo.commit("Check twice", {{"cost1", "20"}});
  EXPECT_EQ(night().exit, 1);
  EXPECT_EQ(culprit({"ack", slow, "--note", "worth it"}).exit.code, 0);

  repo.git({"reset", "--hard", "new"});
  grow(1);
  const std::string rebased = repo.commit("Check twice", {{"cost1", "20"}});
  repo.git({"reflog", "expire", "--expire=now", "--all"});
  repo.git({"gc", "--prune=now"});
  const OneNight pushed = night();
  EXPECT_EQ(pushed.exit, 0);
  EXPECT_THAT(pushed.news, ElementsAre(says("Force-push", slow)));
  EXPECT_THAT(status(), HasSubstr("Accepted:\n  F1  value +20.0% at " + rebased.substr(0, 12)));
  EXPECT_THAT(culprit({"log", slow}).out, HasSubstr("value 120"));
  EXPECT_EQ(culprit({"skip", slow}).exit.code, 0);

  // The latest search's commits are now in the mirror alone.
  repo.git({"reset", "--hard", "new"});
  repo.git({"reflog", "expire", "--expire=now", "--all"});
  repo.git({"gc", "--prune=now"});
  EXPECT_THAT(culprits_in(report()), ElementsAre(rebased));
  const OneNight dropped = night();
  EXPECT_EQ(dropped.exit, 0);
  EXPECT_EQ(dropped.builds, 0);
  EXPECT_THAT(dropped.news, ElementsAre(says("Force-push"), says("Gone F1", rebased)));
}

TEST_F(Nightly, FollowsABranchThatIsRewrittenPastItsOldEnd) {
  config.source = "range = \"main~1..\"\nbranch = \"main\"";
  begin();
  repo.git({"reset", "--hard", "old"});
  const std::string slow = grow(2, {{"cost", "140"}});
  EXPECT_THAT(night().news, ElementsAre(says("Force-push"), says("New regression F1", slow)));

  repo.git({"checkout", "--orphan", "anew"});
  repo.commit("Start again");
  repo.git({"branch", "-M", "main"});
  EXPECT_THAT(night().news, ElementsAre(HasSubstr("shares no history"), says("Gone F1")));
}

TEST_F(Nightly, AfterAnUpgradeMeasuresTheLastTipAgainAndNoMore) {
  vm::write_file(home() / "cost-of-host", "0\n");
  config.workload = "files = [\"cost-of-host\"]";
  config.workload_command =
      R"sh(awk '{ sum += $1 } END { print "value", sum }' cost-of-host "$CULPRIT_OUT"/cost*)sh";
  make_history(4, {{2, {{"cost", "120"}}}});
  EXPECT_EQ(night().exit, 1);

  vm::write_file(home() / "cost-of-host", "80\n");
  const OneNight idle = night();
  EXPECT_EQ(idle.exit, 0) << idle;
  EXPECT_EQ(idle.builds + idle.runs, 0);
  const std::string slow = grow(4, {{"cost1", "60"}});
  const OneNight upgraded = night();
  EXPECT_EQ(upgraded.exit, 1);
  EXPECT_THAT(upgraded.news, ElementsAre(says("New regression F2: value +30.0%", slow)));
  EXPECT_EQ(sql("SELECT count(*) FROM measurements WHERE value = 180"), 0);
  EXPECT_THAT(culprits_in(report()), UnorderedElementsAre(commits[2], slow));
  EXPECT_THAT(status(), HasSubstr("Open:\n  F1  value +20.0%"));

  grow(10);
  const OneNight next = night();
  EXPECT_THAT(next.news, IsEmpty());
  EXPECT_EQ(next.builds, 1);
}

TEST_F(Nightly, TriesAFailedNotificationAgain) {
  make_history(1, {{1, {{"cost", "150"}}}});
  vm::write_file(home() / "refuse", "");
  const OneNight bad = night();
  EXPECT_EQ(bad.exit, 1);
  EXPECT_THAT(bad.err, HasSubstr("tried again"));
  EXPECT_THAT(status(), HasSubstr("has yet to take 1 announcement"));

  remove(home() / "refuse");
  EXPECT_EQ(night().exit, 0);
  const std::string mail = file("mail");
  EXPECT_THAT(mail, HasSubstr("\nNew regression F1"));
  night();
  EXPECT_EQ(file("mail"), mail);
}

TEST_F(Nightly, KilledWhileNotifyingItStillExitsWithOne) {
  config.more =
      "[notify]\ncommand = 'test -e reached || { touch reached; exec sleep 600; }; cat >mail'";
  make_history(1, {{1, {{"cost", "150"}}}});
  vm::Process killed = start({"nightly"});
  ASSERT_TRUE(eventually([&] { return exists(home() / "reached"); }));
  kill(killed.id(), SIGKILL);
  ASSERT_TRUE(killed.wait(std::chrono::minutes(1)));
  const OneNight next = night();
  EXPECT_EQ(next.exit, 1);
  EXPECT_EQ(next.builds + next.runs, 0);
  EXPECT_THAT(next.news, ElementsAre(says("New regression F1", commits[1])));
  EXPECT_THAT(file("mail"), StartsWith("New regression F1"));
  EXPECT_EQ(night().exit, 0);
}

TEST_F(Nightly, FailedFetchesRaiseAnAlert) {
  begin();
  rename(repo.path(), home() / "away");
  EXPECT_EQ(night().exit, 4);
  EXPECT_EQ(night().exit, 4);
  EXPECT_EQ(file("mail"), "");
  const OneNight third = night();
  EXPECT_EQ(third.exit, 4);
  EXPECT_THAT(third.news, ElementsAre(HasSubstr("3 nights without a measurement")));
  EXPECT_THAT(file("mail"), HasSubstr("cannot fetch"));
  EXPECT_THAT(night().news, IsEmpty());
  EXPECT_THAT(status(), HasSubstr("Alert: 4 nights"));

  rename(home() / "away", repo.path());
  EXPECT_EQ(night().exit, 0);
  EXPECT_THAT(status(), Not(HasSubstr("Alert")));
}

TEST_F(Nightly, AckAcceptsARegressionAndCanBeUndone) {
  make_history(2, {{1, {{"cost", "150"}}}});
  EXPECT_EQ(night().exit, 1);
  EXPECT_TRUE(refused(culprit({"ack", commits[2]}), "culprit status"));
  EXPECT_TRUE(refused(culprit({"ack", "nonsense"}), "nonsense"));
  EXPECT_THAT(culprit({"ack", commits[1].substr(0, 9), "--note", "a \x1b[31m<price>"}).out,
              says("Accepted F1", commits[1]));
  EXPECT_THAT(status(), HasSubstr("No open regression"));
  EXPECT_THAT(status(), Not(HasSubstr("\x1b")));
  EXPECT_THAT(report()["steps"][0]["accepted"].get<std::string>(), HasSubstr("<price>"));
  EXPECT_THAT(file(".culprit/junit.xml"), Not(HasSubstr("<failure")));

  EXPECT_EQ(culprit({"ack", "f1", "--undo"}).exit.code, 0);
  EXPECT_THAT(status(), HasSubstr("Open:\n  F1"));
  EXPECT_THAT(file(".culprit/junit.xml"), HasSubstr("<failure"));
}

TEST_F(Nightly, WithoutARangeItStartsAtTheTipAndABadBranchIsRefused) {
  make_history(1);
  config.source = "branch = \"trunk\"";
  EXPECT_TRUE(refused(culprit({"nightly"}), "trunk"));
  config.source = "branch = \"main\"";
  const OneNight first = night();
  EXPECT_EQ(first.exit, 0) << first;
  EXPECT_EQ(first.builds, 0);
  const std::string slow = grow(1, {{"cost", "150"}});
  EXPECT_THAT(night().news, ElementsAre(says("New regression F1", slow)));
}

}  // namespace
}  // namespace culprit::e2e
