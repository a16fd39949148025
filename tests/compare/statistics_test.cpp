#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "search/comparison.h"

namespace culprit::search {
namespace {

using model::Verdict;
using Random = std::mt19937_64;
/// One run of a column, in the round of that number.
using Machine = std::function<double(std::size_t column, std::size_t round, Random& random)>;

constexpr int trial_count = 400;

double normal(Random& random) { return std::normal_distribution<double>()(random); }

/// Looks after every round, as `culprit compare` does, and gives the second column's last cell.
model::Cell play(const Machine& machine, int seed) {
  Random random(static_cast<Random::result_type>(seed));
  std::vector<std::vector<Rounds>> values(2, std::vector<Rounds>(1));
  for (std::size_t round = 0;; ++round) {
    const ComparisonPlan plan = plan_comparison({{.name = "time"}}, values, {});
    if (plan.another_round.empty()) {
      return plan.rows[0].cells[1];
    }
    for (const std::size_t column : plan.another_round) {
      values[column][0].emplace_back(machine(column, round, random));
    }
  }
}

int trials_ending_in(const std::vector<Verdict>& verdicts, const Machine& machine) {
  int count = 0;
  for (int seed = 0; seed < trial_count; ++seed) {
    count += static_cast<int>(std::ranges::count(verdicts, play(machine, seed).verdict));
  }
  return count;
}

TEST(Comparison, RepeatedLooksAtEqualColumnsRarelyFindADifference) {
  const std::vector<std::pair<const char*, Machine>> machines{
      {"normal", [](auto, auto, Random& random) { return 100 * std::exp(0.1 * normal(random)); }},
      {"heavy tails",
       [](auto, auto, Random& random) {
         return 100 * std::exp(0.03 * std::student_t_distribution<double>(2)(random));
       }},
      {"two modes",
       [](auto, auto, Random& random) {
         return (random() % 10 == 0 ? 150 : 100) + normal(random);
       }},
      {"drift",
       [](auto, std::size_t round, Random& random) {
         return 100 + 10 * static_cast<double>(round) + 5 * normal(random);
       }},
      {"around zero", [](auto, auto, Random& random) { return normal(random); }},
      {"negative", [](auto, auto, Random& random) { return -100 + 10 * normal(random); }},
      {"ties", [](auto, auto, Random& random) { return std::round(10 + normal(random)); }}};
  for (const auto& [name, machine] : machines) {
    // A true rate of 1% exceeds this once in 350 sets of trials.
    EXPECT_LE(trials_ending_in({Verdict::Better, Verdict::Worse}, machine), 10) << name;
  }
}

TEST(Comparison, FindsAChangeAmongOutliers) {
  const Machine machine = [](std::size_t column, auto, Random& random) {
    return (column == 0 ? 100 : 110) * (random() % 20 == 0 ? 3 : 1) + 2 * normal(random);
  };
  EXPECT_GE(trials_ending_in({Verdict::Worse}, machine), trial_count * 98 / 100);
}

TEST(Comparison, AChangeAtTheThresholdRarelyPassesForNoise) {
  const Machine machine = [](std::size_t column, auto, Random& random) {
    return (column == 0 ? 100 : 105) + 3 * normal(random);
  };
  EXPECT_LE(trials_ending_in({Verdict::WithinNoise}, machine), 10);
}

model::Cell exactly(double before, double after) {
  return play([=](std::size_t column, auto, Random&) { return column == 0 ? before : after; }, 0);
}

TEST(Comparison, ExactValuesAreDecidedInThreeRoundsAlsoAtZeroAndBelow) {
  EXPECT_EQ(exactly(7, 7).verdict, Verdict::WithinNoise);
  EXPECT_EQ(exactly(7, 7).runs, 3U);
  EXPECT_EQ(exactly(0, 0).verdict, Verdict::WithinNoise);
  EXPECT_EQ(exactly(0, 5).verdict, Verdict::Worse);
  EXPECT_FALSE(exactly(0, 5).difference.value_or(model::Difference{.change = 1}).change);
  EXPECT_EQ(exactly(5, 0).verdict, Verdict::Better);
  EXPECT_EQ(exactly(-10, -20).verdict, Verdict::Better);
  EXPECT_EQ(exactly(-10, 10).verdict, Verdict::Worse);
}

}  // namespace
}  // namespace culprit::search
