// Many nights in a row. With CULPRIT_LONG_TESTS set they take minutes, and print what they cost.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "e2e/nightly_project.h"

namespace culprit::e2e {
namespace {

class NightlySeason : public NightlyProject {
 protected:
  static bool long_mode() { return std::getenv("CULPRIT_LONG_TESTS") != nullptr; }

  OneNight logged_night(int number) const {
    const auto start = std::chrono::steady_clock::now();
    OneNight done = night();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    if (long_mode()) {
      fmt::print("night {}: exit {}, {} builds, {} runs, {:.1f} s\n", number, done.exit,
                 done.builds, done.runs, took.count());
      std::ranges::for_each(done.news, [](const auto& line) { fmt::print("  {}\n", line); });
      std::fflush(stdout);
    }
    return done;
  }

  /// Adds 1% to the cost of 100, in two commits.
  void creep() {
    for (int half = 0; half < 2; ++half) {
      grow(2, {{"cost-crept", fmt::format("{}\n", crept_ += 0.5)}});
    }
  }

  /// Makes the day's commits, and gives the news that they should be, a creep's aside.
  std::vector<::testing::Matcher<std::string>> day_of_the_month(int day) {
    switch (day) {
      case 3:
        return {says("New regression", grow(10, {{"cost1", "12\n"}}))};
      case 6:
        return {says("New failure", grow(10, {{"broken", "yes"}}))};
      case 7:
        grow(10, {{"broken", ""}});
        return {::testing::HasSubstr("works again")};
      case 9:
        return {says("Fixed F1", grow(10, {{"cost1", "0\n"}}))};
      case 12:
        repo.git({"reset", "--hard", "main~15"});
        grow(20);
        return {says("Force-push")};
      case 28:
        return {says("New regression", grow(10, {{"cost2", "20\n"}}))};
      default:
        if (day >= 15 && day <= 24) {
          creep();
        } else {
          grow(10);
        }
        return {};
    }
  }

 private:
  double crept_ = 0;
};

TEST_F(NightlySeason, ACreepIsAnnouncedOnceAndAgainIfItOutgrowsItsAcceptance) {
  make_history(1);
  ASSERT_EQ(night().exit, 0);
  std::vector<int> alarms;
  for (int percent = 1; percent <= 13; ++percent) {
    creep();
    const OneNight done = logged_night(percent);
    if (!done.news.empty()) {
      alarms.push_back(percent);
      EXPECT_EQ(done.exit, 1);
      EXPECT_THAT(done.news, ::testing::ElementsAre(::testing::HasSubstr("as a creep")));
      EXPECT_EQ(culprit({"ack", fmt::format("F{}", alarms.size())}).exit.code, 0);
    }
  }
  using ::testing::AnyOf;
  EXPECT_THAT(alarms, ::testing::ElementsAre(AnyOf(5, 6), AnyOf(11, 12, 13)));
}

TEST_F(NightlySeason, ThirtyNightsAnnounceEachEventOnceOnItsNight) {
  if (!long_mode()) {
    GTEST_SKIP() << "set CULPRIT_LONG_TESTS";
  }
  add_noise(0.01, 1);
  make_history(40);
  std::vector<int> creep_alarms;
  for (int number = 1; number <= 30; ++number) {
    SCOPED_TRACE(number);
    const auto expected = day_of_the_month(number);
    OneNight done = logged_night(number);
    const bool crept =
        std::erase_if(done.news, [&](const std::string& line) {
          return line.starts_with("New regression") && line.find("as a creep") != std::string::npos;
        }) == 1;
    if (crept) {
      creep_alarms.push_back(number);
    }
    EXPECT_THAT(done.news, ::testing::ElementsAreArray(expected));
    EXPECT_EQ(done.exit, crept || number == 3 || number == 6 || number == 28 ? 1 : 0);
  }
  // It reaches the threshold on night 19, and is past it on night 20.
  EXPECT_THAT(creep_alarms, ::testing::ElementsAre(::testing::AnyOf(19, 20, 21)));
}

TEST_F(NightlySeason, AQuietYearRaisesAtMostOneFalseAlarm) {
  const int nights = long_mode() ? 365 : 3;
  add_noise(0.03, 2);
  make_history(20);
  ASSERT_EQ(night().exit, 0);
  std::size_t alarms = 0;
  std::int64_t builds = 0;
  std::int64_t runs = 0;
  for (int number = 1; number <= nights; ++number) {
    grow(10);
    const OneNight done = logged_night(number);
    ASSERT_LE(done.exit, 1) << done;
    alarms += done.news.empty() ? 0 : 1;
    builds += done.builds;
    runs += done.runs;
  }
  fmt::print("{} nights: {} with news, {} builds, {} runs\n", nights, alarms, builds, runs);
  EXPECT_LE(alarms, 1U);
  if (long_mode()) {
    EXPECT_LE(builds, nights * 5 / 4);
    EXPECT_THAT(status(), ::testing::Not(::testing::HasSubstr(commits.front().substr(0, 12))))
        << "the old end should have moved up";
  }
}

}  // namespace
}  // namespace culprit::e2e
