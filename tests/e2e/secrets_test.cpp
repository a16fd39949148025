// Values of env, passwords and credentials in URLs stay out of all that is stored or shown.
#include "project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Secrets : public Project {
 protected:
  /// Those of the state folder that hold the text, but for the builders' and git's own.
  std::string files_with(const std::string& text) const {
    return vm::run({.arguments = {"grep", "-rlF", "--exclude-dir=mirror.git",
                                  "--exclude-dir=builders", text, ".culprit"},
                    .folder = home()})
        .out;
  }
};

TEST_F(Secrets, ATokenIsInNoReportLogOrNewsEvenIfScriptsPrintIt) {
  make_history(4, {{2, {{"cost", "120\n"}}}, {4, {{"broken", "yes"}}}});
  config.source = "range = \"old..new\"";
  config.build_command = "echo \"error: $NPM_TOKEN is refused\"; " + config.build_command;
  config.workload_command = "echo $SERVER $CI_TOKEN >&2; " + config.workload_command;
  config.workload = "env = { SERVER = \"db.Inner0123\" } # was db.Older0123";
  config.more = "[notify]\ncommand = 'cat >> .culprit/heard'";
  exported["CI_TOKEN"] = "Shell0123";
  std::string shown;
  for (const char* token : {"First0123", "Second0123"}) {
    config.build = std::string("env = { NPM_TOKEN = \"") + token + "\" }";
    const vm::Output night = culprit({"nightly", "--verbose"});
    shown += night.out + night.err + culprit({"log", commits[4]}).out;
  }
  for (const char* format : {"text", "markdown", "html", "json", "junit"}) {
    shown += culprit({"report", "--format", format}).out;
  }
  EXPECT_THAT(shown, HasSubstr("${NPM_TOKEN} is refused"));
  EXPECT_THAT(shown, HasSubstr("environment variable NPM_TOKEN"));
  EXPECT_THAT(vm::read_file(home() / ".culprit/heard"), HasSubstr(commits[2].substr(0, 12)));
  for (const char* secret : {"First0123", "Second0123", "Inner0123", "Older0123", "Shell0123"}) {
    EXPECT_THAT(shown, Not(HasSubstr(secret)));
    EXPECT_EQ(files_with(secret), "") << secret;
  }
}

TEST_F(Secrets, AMetricCanStillBeFoundByAValueOfEnv) {
  make_history(2, {{2, {{"cost", "120\n"}}}});
  config.workload = "env = { MODE = \"sequential\" }";
  config.workload_command = "echo $MODE $(cat \"$CULPRIT_OUT/cost\")";
  config.metrics = "[[metric]]\nname = \"m\"\nregex = 'seq\\w+ (\\d+)'";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[2]));
  EXPECT_THAT(culprit({"verify"}).out, HasSubstr("takes back 100%"));
}

TEST_F(Secrets, CredentialsOfAUrlAndAPasswordAreNotStored) {
  make_history(1);
  repo.git({"remote", "add", "origin", "https://ci:Token0123@github.com/a/b"});
  config.build_command += " # from https://ci:Token0123@example.org/a";
  config.more = "[variant.guest]\nmachine = { kind = \"qemu\", password = \"Sesame0123\" }";
  EXPECT_THAT(search().dump(), Not(HasSubstr("Token0123")));
  EXPECT_EQ(files_with("Token0123") + files_with("Sesame0123"), "");
}

TEST_F(Secrets, TheMigrationTakesOutThoseOfFormat2AndTheSearchGoesOn) {
  const auto fixtures = std::filesystem::path(CULPRIT_SOURCE_DIR) / "tests/e2e/formats";
  vm::write_file(home() / ".culprit/culprit.db", vm::read_file(fixtures / "2/secrets.db"));
  vm::write_file(home() / "old.toml", vm::read_file(fixtures / "2/secrets.toml"));
  ASSERT_TRUE(vm::run({.arguments = {fixtures / "make-history", repo.path(), "24"}}).exit.ok());
  const vm::Output read = culprit({"--config", "old.toml", "report", "--format", "json"});
  EXPECT_THAT(read.out, HasSubstr("NPM_TOKEN"));

  const vm::Output run = culprit({"--config", "old.toml", "run", "--format", "json"});
  EXPECT_THAT(run.err, HasSubstr("culprit.db.v2, still has them"));
  EXPECT_EQ(culprits_in(nlohmann::json::parse(run.out)),
            culprits_in(nlohmann::json::parse(read.out)));
  EXPECT_EQ(sql("SELECT count(*) FROM series"), 2);
  EXPECT_EQ(nlohmann::json::parse(run.out)["measurements"][0]["run_id"],
            nlohmann::json::parse(read.out)["measurements"][0]["run_id"]);
  for (const char* secret : {"First0123", "Second0123", "Inner0123", "Token0123"}) {
    EXPECT_THAT(read.out, Not(HasSubstr(secret)));
    EXPECT_EQ(files_with(secret), ".culprit/culprit.db.v2\n") << secret;
  }
}

}  // namespace
}  // namespace culprit::e2e
