#include "e2e/nightly_project.h"

namespace culprit::e2e {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Overview : public NightlyProject {
 protected:
  Overview() { make_history(1); }

  nlohmann::json jobs(Words places = {}) const {
    places.insert(places.begin(), {"overview", "--format", "json"});
    const vm::Output output = culprit(places);
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return nlohmann::json::parse(output.out)["jobs"];
  }
};

TEST_F(Overview, ATrendGoesOnAcrossAChangeOfBenchmark) {
  grow(3);
  night();
  grow(3, {{"cost", "120\n"}});
  night();
  config.workload_command = R"sh(echo value $((3 * $(cat "$CULPRIT_OUT/cost"))))sh";
  grow(3);
  night();

  const nlohmann::json tips = jobs()[0]["trends"][0]["tips"];
  EXPECT_EQ(tips.front()["value"], 100);
  EXPECT_EQ(tips.front()["chained"], 300);
  EXPECT_EQ(tips.back()["chained"], 360);
  EXPECT_THAT(culprit({"overview"}).out, HasSubstr("+20.0%"));
}

TEST_F(Overview, FindingsAreOpenAcceptedOrFixedThereAndOnTheNightlysOwnPage) {
  const std::string undone = grow(3, {{"cost", "200\n"}});
  night();
  grow(3, {{"cost", "100\n"}});
  night();
  const std::string accepted = grow(3, {{"cost", "150\n"}});
  night();
  culprit({"ack", accepted, "--note", "the price of <safety>"});
  const std::string open = grow(3, {{"cost", "180\n"}});
  night();

  const nlohmann::json job = jobs()[0];
  EXPECT_EQ(job["nights"], 4);
  EXPECT_EQ(job["fixed"][0]["commit"], undone);
  EXPECT_EQ(job["accepted"][0]["commit"], accepted);
  EXPECT_EQ(job["open"].size(), 1U);
  EXPECT_EQ(job["open"][0]["commit"], open);
  for (const char* page : {"overview", "report"}) {
    EXPECT_THAT(culprit({page, "--format", "html"}).out,
                AllOf(HasSubstr("4 nights so far; the last began"), HasSubstr("<h3>Open</h3>"),
                      HasSubstr("the price of &#60;safety")));
  }
}

TEST_F(Overview, AJobThatIsGoneOrHasStoppedIsQuietAndHidesNoOther) {
  grow(3);
  night();
  EXPECT_TRUE(refused(culprit({"overview", "gone"}), "gone"));
  nlohmann::json all = jobs({"culprit.toml", ".", "gone"});
  ASSERT_EQ(all.size(), 2U);
  EXPECT_TRUE(all[0]["alerts"].empty());
  EXPECT_FALSE(all[1]["alerts"].empty());
  vm::run({.arguments = {"sqlite3", home() / ".culprit/culprit.db",
                         "UPDATE nights SET started_at = started_at - 9 * 86400"}});
  EXPECT_THAT(culprit({"overview"}).out, AllOf(HasSubstr("1 gone quiet"), HasSubstr("for 9 days")));
}

}  // namespace
}  // namespace culprit::e2e
