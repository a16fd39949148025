#include <gmock/gmock.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// Databases that earlier releases wrote: see formats/make-fixtures.
class OldFormat : public Project, public ::testing::WithParamInterface<std::string> {
 protected:
  void lay_out(const std::string& name) {
    vm::write_file(home() / ".culprit/culprit.db",
                   vm::read_file(fixtures_ / GetParam() / (name + ".db")));
    vm::write_file(home() / "culprit.toml", vm::read_file(fixtures_ / "culprit.toml"));
    grow_to(24);
  }

  void grow_to(int last) {
    ASSERT_TRUE(
        vm::run({.arguments = {fixtures_ / "make-history", repo.path(), std::to_string(last)}})
            .exit.ok());
  }

  std::string commit(int number) const {
    return repo.git(
        {"log", "--format=%H", "--grep", "^Change " + std::to_string(number) + "$", "main"});
  }

  vm::Output run(const Words& arguments) const {
    vm::Command command{
        .arguments = {CULPRIT_PROGRAM}, .folder = home(), .env = {{"CULPRIT_LOCK_DIR", home()}}};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    return vm::run(command);
  }

  nlohmann::json json_of(Words words) const {
    words.insert(words.end(), {"--format", "json"});
    const vm::Output output = run(words);
    EXPECT_EQ(output.exit.code, 0) << output.err;
    return nlohmann::json::parse(output.out);
  }

  nlohmann::json released(const std::string& name) const {
    return nlohmann::json::parse(vm::read_file(fixtures_ / GetParam() / (name + ".json")));
  }

  /// The estimates may have improved, but what was found and measured must be as it was.
  void expect_report_as_released(const std::string& name) const {
    const auto was = released(name);
    const auto is = json_of({"report"});
    for (const char* field : {"state", "range", "cost", "measurements"}) {
      EXPECT_EQ(is[field], was[field]) << field;
    }
    ASSERT_EQ(culprits_in(is), culprits_in(was));
    for (std::size_t i = 0; i < was["steps"].size(); ++i) {
      EXPECT_NEAR(is["steps"][i]["change"], was["steps"][i]["change"], 0.001);
      for (const char* field : {"before", "verifications", "accepted", "id"}) {
        EXPECT_EQ(is["steps"][i].value(field, nlohmann::json()),
                  was["steps"][i].value(field, nlohmann::json()))
            << field;
      }
    }
    ASSERT_EQ(is["failures"].size(), was["failures"].size());
  }

 private:
  std::filesystem::path fixtures_ = std::filesystem::path(CULPRIT_SOURCE_DIR) / "tests/e2e/formats";
};

TEST_P(OldFormat, AFinishedSearchIsReadUntouchedAndAfterItsMigration) {
  lay_out("finished");
  const std::string bytes = vm::read_file(home() / ".culprit/culprit.db");
  const auto measurements = sql("SELECT count(*) FROM measurements");
  expect_report_as_released("finished");
  EXPECT_EQ(vm::read_file(home() / ".culprit/culprit.db"), bytes);

  EXPECT_EQ(run({"gc"}).exit.code, 0);
  EXPECT_EQ(sql("PRAGMA user_version"), 3);
  EXPECT_EQ(sql("SELECT count(*) FROM pragma_foreign_key_check"), 0);
  EXPECT_EQ(sql("SELECT count(*) FROM measurements"), measurements);
  EXPECT_TRUE(exists(home() / (".culprit/culprit.db.v" + GetParam())));
  expect_report_as_released("finished");

  EXPECT_THAT(culprits_in(json_of({"run", "old..main~1"})), ElementsAre(commit(7), commit(19)));
  EXPECT_EQ(json_of({"searches"})["searches"].size(), 1);
}

TEST_P(OldFormat, AnUnfinishedSearchGoesOnInItsSeries) {
  lay_out("unfinished");
  EXPECT_EQ(json_of({"report"})["state"], "unfinished");
  const auto found = json_of({"run"});
  EXPECT_THAT(culprits_in(found), ElementsAre(commit(7), commit(19)));
  EXPECT_EQ(found["measurements"][0]["run_id"], 1);
  EXPECT_EQ(found["cost"]["runs"], sql("SELECT count(*) FROM runs"));
  EXPECT_EQ(sql("SELECT count(*) FROM series"), 1);
}

TEST_P(OldFormat, AComparisonKeepsItsRuns) {
  lay_out("comparison");
  const auto compared = json_of({"compare", "old", "main~1"});
  EXPECT_EQ(compared["measurements"], released("comparison")["measurements"]);
  EXPECT_EQ(compared["cost"], released("comparison")["cost"]);
  EXPECT_EQ(json_of({"report", "--search", "1"}), compared);
}

TEST_P(OldFormat, AVerificationStaysWithItsStep) {
  lay_out("verification");
  expect_report_as_released("verification");
  EXPECT_THAT(run({"verify", "2"}).out, HasSubstr("takes back 100%"));
  const auto steps = json_of({"report"})["steps"];
  EXPECT_EQ(steps[0]["verifications"], released("verification")["steps"][0]["verifications"]);
  EXPECT_EQ(steps[1]["verifications"].size(), 1);
}

TEST_P(OldFormat, ANightlyRemembersWhatItAnnouncedAndWhatWasAccepted) {
  lay_out("nightly");
  repo.git({"clone", "--mirror", "--quiet", ".", home() / ".culprit/mirror.git"});
  expect_report_as_released("nightly");
  const std::string status = run({"status"}).out;
  EXPECT_THAT(status, HasSubstr("Nightly: 2 nights"));
  EXPECT_THAT(status, HasSubstr("Open:\n  F3  the branch does not build since"));
  EXPECT_THAT(status, HasSubstr("Accepted:\n  F1  value +30.0% at " + commit(7).substr(0, 12)));

  grow_to(33);
  const vm::Output night = run({"nightly"});
  EXPECT_EQ(night.exit.code, 1) << night.err;
  const std::string news = night.out.substr(0, night.out.find("\n\n"));
  EXPECT_THAT(news, HasSubstr("New regression F4: value +40.0% at " + commit(30).substr(0, 12)));
  EXPECT_THAT(news, HasSubstr("Fixed F3"));
  EXPECT_THAT(news, Not(HasSubstr("F1")));
  EXPECT_THAT(run({"status"}).out, HasSubstr("worth it"));
}

TEST_P(OldFormat, ASeriesTakesOnTheFactsOfTheShellOnce) {
  lay_out("unfinished");
  const auto recipes_with_cflags = [&](const std::string& flags) {
    vm::run({.arguments = {CULPRIT_PROGRAM, "run", "--max-runs", "1"},
             .folder = home(),
             .env = {{"CULPRIT_LOCK_DIR", home()}, {"CFLAGS", flags}}});
    return sql("SELECT count(*) FROM recipes");
  };
  EXPECT_EQ(recipes_with_cflags("-O1"), 1);
  EXPECT_EQ(recipes_with_cflags("-O2"), 2);
  run({"run", "--max-runs", "1"});
  EXPECT_EQ(recipes_with_cflags("-O1"), 3);
}

INSTANTIATE_TEST_SUITE_P(Released, OldFormat, ::testing::Values("1", "2"));

}  // namespace
}  // namespace culprit::e2e
