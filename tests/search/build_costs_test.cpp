#include "search/infer/build_costs.h"

#include <gtest/gtest.h>

#include <cmath>

#include "bench/commit_numbers.h"

namespace culprit::search {
namespace {

/// Of a bisection towards commit 0, whose builds take `seconds` by their distance.
BuildCosts costs_after_halving(double (*seconds)(double)) {
  constexpr std::uint32_t last = 1024;
  model::CommitDag dag;
  for (std::uint32_t commit = 0; commit <= last; ++commit) {
    const std::uint32_t previous = commit - 1;
    dag.add(bench::id_of(commit), std::span(&previous, commit > 0 ? 1 : 0));
  }
  Record record;
  std::int64_t order = 0;
  record.builds[{bench::id_of(0)}] = {.successes = {{.order = ++order, .seconds = 9000}}};
  for (std::uint32_t commit = last; commit >= 4; commit /= 2) {
    record.builds[{bench::id_of(commit)}] = {
        .successes = {{.order = ++order, .seconds = seconds(commit)}}};
  }
  return {SearchGraph(dag, bench::id_of(0), bench::id_of(last)), record};
}

TEST(BuildCosts, GrowWithDistanceAsTheBuildsSoFarDid) {
  const BuildCosts costs = costs_after_halving([](double commits) { return std::sqrt(commits); });
  EXPECT_NEAR(costs.of(768), 2, 0.01);
  EXPECT_NEAR(costs.of(512 + 16), 0.5, 0.01);
}

TEST(BuildCosts, AreAllAlikeWhereDistanceMadeNoDifference) {
  const BuildCosts costs =
      costs_after_halving([](double commits) { return commits == 64 ? 99.0 : 7; });
  EXPECT_EQ(costs.of(768), 1);
  EXPECT_EQ(costs.of(513), 1);
}

}  // namespace
}  // namespace culprit::search
