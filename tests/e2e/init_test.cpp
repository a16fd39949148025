#include "e2e/project.h"

namespace culprit::e2e {
namespace {

class Init : public Project {
 protected:
  /// What `culprit init FOLDER` writes beside the repository.
  std::string config_for(const std::string& folder) const {
    std::filesystem::remove(home() / "new.toml");
    const vm::Output output = culprit({"init", folder, "--config", "new.toml"});
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return vm::read_file(home() / "new.toml");
  }
};

TEST_F(Init, WritesAConfigThatWorks) {
  make_history(3, {{0, {{"Makefile", "your-benchmark:\n\techo true > $@ && chmod +x $@\n"}}}});
  EXPECT_THAT(config_for("repo"),
              ::testing::HasSubstr(commits[0].substr(0, 12) + ".." + commits[3].substr(0, 12)));
  const vm::Output doctor = culprit({"doctor", "--runs", "1", "--config", "new.toml"});
  EXPECT_TRUE(doctor.exit.ok()) << doctor.out << doctor.err;
}

TEST_F(Init, ACmakeConfigBuildsTheSameBytesTwiceAndNoTests) {
  make_history(1, {{0,
                    {{"CMakeLists.txt",
                      "cmake_minimum_required(VERSION 3.10)\nproject(a C)\n"
                      "option(A_TEST \"\" ON)\nif(A_TEST)\nmessage(FATAL_ERROR tests)\nendif()\n"
                      "add_library(b SHARED b.c)\nadd_executable(your-benchmark a.c)\n"
                      "target_link_libraries(your-benchmark b)\n"},
                     {"a.c", "int b(void);\nint main(void) { return b(); }\n"},
                     {"b.c", "int b(void) { return 0; }\n"}}}});
  EXPECT_THAT(config_for("repo"), ::testing::HasSubstr("$CULPRIT_JOBS"));
  const vm::Output compared =
      culprit({"compare", "old", "new", "--config", "new.toml", "--max-runs", "2"});
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome = 'ok'"), 2) << compared.err;
  EXPECT_EQ(sql("SELECT count(DISTINCT artifact) FROM builds"), 1);
}

TEST_F(Init, SuggestsTheLastTwoReleasesOfAKernel) {
  make_history(5, {{0, {{"Kbuild", ""}, {"init/main.c", ""}}}});
  repo.git({"tag", "v6.8", commits[0]});
  repo.git({"tag", "-a", "-m", "Release", "v6.9", commits[1]});
  repo.git({"tag", "v6.10", commits[3]});
  repo.git({"tag", "v6.11-rc1", commits[4]});
  repo.git({"clone", "-q", "--bare", ".", "../bare.git"});
  for (const char* folder : {"repo", "repo/.git", "bare.git"}) {
    const std::string text = config_for(folder);
    EXPECT_THAT(text, ::testing::HasSubstr("range = \"v6.9..v6.10\""));
    EXPECT_THAT(text, ::testing::HasSubstr("\nbranch = \"main\""));
    EXPECT_THAT(text, ::testing::HasSubstr("system = \"linux\""));
  }
}

TEST_F(Init, NeverOverwritesAndSaysWhatIsWrong) {
  EXPECT_TRUE(refused(culprit({"init", "repo", "--config", "new.toml"}), "HEAD"));
  make_history(0);
  EXPECT_TRUE(refused(culprit({"init", "repo"}), "already exists"));
  EXPECT_EQ(vm::read_file(home() / "culprit.toml"), config_text());
  EXPECT_TRUE(refused(culprit({"init", "repo/none", "--config", "new.toml"}), "not in a git"));
  EXPECT_FALSE(std::filesystem::exists(home() / "new.toml"));
  EXPECT_THAT(config_for("repo"), ::testing::HasSubstr("# range = "));
}

}  // namespace
}  // namespace culprit::e2e
