#include <gmock/gmock.h>

#include <random>

#include "proof/explain/profile.h"

namespace culprit::proof {
namespace {

/// About 10,000 samples, half in user space, times `pace`; `extra` more fall into "f30".
Profile drawn_profile(std::mt19937& random, double pace, double extra) {
  Profile profile;
  const auto add = [&](const std::string& name, double mean) {
    profile.add(name, name + ".c", std::poisson_distribution<std::size_t>(pace * mean)(random));
  };
  add(machine::user_space_entry, 5000);
  for (int i = 1; i <= 100; ++i) {
    add("f" + std::to_string(i), 1000.0 / i + (i == 30 ? extra : 0));
  }
  return profile;
}

TEST(Profiles, ASlowerHostDoesNotHideTheFunctionThatGained) {
  std::mt19937 random(1);
  int innocents = 0;
  for (int round = 0; round < 50; ++round) {
    const Profile parent = drawn_profile(random, 1, 0);
    const auto gains =
        compare_profiles({{parent, drawn_profile(random, 1.3, 200)}}, {"f30.c"}, true);
    ASSERT_EQ(gains.at(0).name, "f30");
    EXPECT_TRUE(gains[0].touched);
    EXPECT_NEAR(gains[0].after - gains[0].before, 0.02, 0.006);
    innocents += gains.size() > 1 && gains[1].after - gains[1].before >= gains[1].margin ? 1 : 0;
  }
  EXPECT_LT(innocents, 10);
}

TEST(Profiles, AnImprovementListsWhatLostTime) {
  std::mt19937 random(1);
  const Profile parent = drawn_profile(random, 1, 500);
  const auto losses = compare_profiles({{parent, drawn_profile(random, 1, 0)}}, {}, false);
  EXPECT_EQ(losses.at(0).name, "f30");
  EXPECT_FALSE(losses[0].touched);
}

TEST(Profiles, AGainThatOneRunMadeIsNotSure) {
  std::mt19937 random(1);
  std::vector<ProfilePair> pairs(3);
  for (ProfilePair& pair : pairs) {
    pair = {drawn_profile(random, 1, 0), drawn_profile(random, 1, 200)};
  }
  pairs[1][1].add("f7", "f7.c", 3000);
  const auto gains = compare_profiles(pairs, {}, true);
  EXPECT_EQ(gains.at(0).name, "f30");
  const auto stalled = std::ranges::find(gains, "f7", &model::FunctionTime::name);
  ASSERT_NE(stalled, gains.end());
  EXPECT_LT(stalled->after - stalled->before, stalled->margin);
}

TEST(Profiles, ALoneFunctionIsNotScaledAway) {
  const auto gains =
      compare_profiles({{Profile{{{"main", {1000}}}}, Profile{{{"main", {2000}}}}}}, {}, true);
  EXPECT_EQ(gains.at(0).after, 2);
}

}  // namespace
}  // namespace culprit::proof
