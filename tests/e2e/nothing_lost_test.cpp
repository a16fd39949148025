// No result is overwritten, and no nightly goes silent.
#include "project.h"

namespace culprit::e2e {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class NothingLost : public Project {
 protected:
  NothingLost() { config.source = "range = \"old..new\""; }
  std::string state_file(const std::string& name) const {
    return vm::read_file(home() / ".culprit" / name);
  }
};

TEST_F(NothingLost, EachNightlyConfigAndVariantHasItsOwnFiles) {
  make_history(2, {{2, {{"cost", "120\n"}}}});
  config.more = "[variant.flat]\nbuild.command = 'echo 1 > \"$CULPRIT_OUT/cost\"'";
  ASSERT_EQ(culprit({"nightly"}).exit.code, 1);
  vm::write_file(home() / "other.toml", config_text());
  ASSERT_TRUE(culprit({"nightly", "--variant", "flat"}).exit.ok());
  ASSERT_TRUE(culprit({"--config", "other.toml", "nightly", "--variant", "flat"}).exit.ok());
  EXPECT_THAT(state_file("junit.xml"), HasSubstr("<failure"));
  EXPECT_THAT(state_file("junit-culprit-flat.xml") + state_file("junit-other-flat.xml"),
              Not(HasSubstr("<failure")));
  EXPECT_THAT(state_file("report-other-flat.html"), HasSubstr("no step"));
}

TEST_F(NothingLost, NightsThatAHangingFetchKeepsOutRaiseTheAlert) {
  make_history(1);
  vm::write_file(home() / "bin/git",
                 "#!/bin/sh\ncase $* in *ls-remote*) touch \"$PROJECT/hangs\"; sleep 600 ;; "
                 "esac\nexec /usr/bin/git \"$@\"\n",
                 0777);
  exported["PATH"] = home() / "bin:/usr/bin:/bin";
  config.more = "[notify]\ncommand = 'cat >> heard'";
  const vm::Process first = start({"nightly"});
  ASSERT_TRUE(eventually([&] { return exists(home() / "hangs"); }));
  EXPECT_EQ(culprit({"nightly"}).exit.code, 2);
  EXPECT_FALSE(exists(home() / "heard"));
  EXPECT_EQ(culprit({"nightly"}).exit.code, 2);
  EXPECT_THAT(vm::read_file(home() / "heard"), HasSubstr("Alert: 3 nights"));
}

TEST_F(NothingLost, ANightThatOnlyConfirmsIsNotMissed) {
  make_history(1, {{1, {{"cost", "120\n"}}}});
  config.build_command += R"sh(
    mark=$PROJECT/built-$CULPRIT_COMMIT
    [ ! -e "$mark" ] || [ -e "$PROJECT/reached" ] || { touch "$PROJECT/reached"; sleep 600; }
    touch "$mark")sh";
  config.more = "[nightly]\nalert_after = 2";
  {
    const vm::Process killed = start({"nightly"});
    ASSERT_TRUE(eventually([&] { return exists(home() / "reached"); }));
  }
  const vm::Output night = culprit({"nightly"});
  EXPECT_EQ(night.exit.code, 1) << night.err;
  EXPECT_THAT(night.out, Not(HasSubstr("Alert")));
}

TEST_F(NothingLost, TheDatabaseAloneHoldsEveryRunAfterAKill) {
  make_history(30, {{9, {{"cost", "120\n"}}}});
  config.workload_command = "echo >> n; [ $(wc -l < n) -le 6 ] || { touch waits; sleep 600; }; " +
                            config.workload_command;
  {
    const vm::Process killed = start({"run"});
    ASSERT_TRUE(eventually([&] { return exists(home() / "waits"); }));
  }
  for (const char* side_file : {"-wal", "-shm"}) {
    std::filesystem::remove(home() / (std::string(".culprit/culprit.db") + side_file));
  }
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), 6);
}

}  // namespace
}  // namespace culprit::e2e
