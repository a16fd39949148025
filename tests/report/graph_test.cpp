#include <gmock/gmock.h>

#include <cmath>
#include "report/graph/staircase.h"
#include "report/graph/waterfall.h"
#include "samples.h"

namespace culprit::report {
namespace {

using ::testing::ElementsAre;

TEST(Waterfall, EachBarStartsWhereTheLastEnded) {
  for (const auto& [name, report] : testing::sample_reports()) {
    for (const model::MetricReport& metric : report.metrics) {
      const Table table = waterfall(report, metric).value();
      for (std::size_t i = 1; i < table.rows.size(); ++i) {
        EXPECT_NEAR(table.rows[i].bar->from, table.rows[i - 1].bar->to, 1e-9) << name;
      }
    }
  }
}

TEST(Waterfall, TheRemainderIsWhatNoRowExplains) {
  model::Report report = testing::finished_report();
  report.metrics[1].remainder = 0.021;
  const Table table = waterfall(report, report.metrics[1]).value();
  std::vector<std::size_t> order;
  std::ranges::transform(table.rows, std::back_inserter(order), &TableRow::culprit);
  EXPECT_THAT(order, ElementsAre(0, 4, 3, 1, 6, 2, 5, 0, 0, 0));
  EXPECT_THAT(table.rows[8].cells, ElementsAre("Remainder", "+2.1%", "+90 s"));
  report.metrics[1].remainder = -0.021;
  EXPECT_THAT(waterfall(report, report.metrics[1]).value().rows[8].cells,
              ElementsAre("Remainder (rises and falls)", "-2.1%", "+90 s"));
}

TEST(Waterfall, AStepOfTheOldBranchCountsBackwards) {
  const model::Report report = testing::diverged_report();
  const Table table = waterfall(report, report.metrics[0]).value();
  EXPECT_EQ(table.rows[1].cells[1], "+25.0%");
  EXPECT_EQ(table.rows[2].cells[2], "0 s");
}

TEST(Staircase, AStepInAMergedBranchLiesAtItsMerge) {
  model::Report report = testing::finished_report();
  model::Step& step = report.steps.front();
  step.merged_by = {step.span.after, testing::sample_commit(5002)};
  step.span.before = testing::sample_commit(5000);
  step.span.after = testing::sample_commit(5001);
  const Extent extent = staircase_of(report, report.metrics[1]).risers.front().extent;
  EXPECT_EQ(extent.from, 899U);
  EXPECT_EQ(extent.to, 900U);
}

TEST(Staircase, AWildRunDoesNotFlattenTheRest) {
  model::Report report = testing::finished_report();
  report.measurements.back().value = 1e6;
  const Staircase graph = staircase_of(report, report.metrics[1]);
  EXPECT_LT(graph.high, 9000);
  EXPECT_EQ(graph.height_of(1e6), 1);
}

TEST(Staircase, OnlyPositiveValuesOfManySizesGetALogScale) {
  const model::Report report = testing::extreme_report();
  for (const model::MetricReport& metric : report.metrics) {
    const Staircase graph = staircase_of(report, metric);
    EXPECT_EQ(graph.logarithmic, metric.metric.name == "thousandfold");
    EXPECT_LT(graph.low, graph.high);
  }
}

TEST(Staircase, TheStepsOfABranchAreJumpsOfTheLine) {
  const model::Report report = testing::merged_report();
  const Staircase graph = staircase_of(report, report.metrics[0]);
  for (std::size_t i = 1; i < graph.line.size(); ++i) {
    const auto [from, to] = std::pair(graph.line[i - 1], graph.line[i]);
    EXPECT_TRUE(from.position == to.position || std::abs(from.value - to.value) < 1e-9)
        << "a slope before " << to.position;
  }
  ASSERT_EQ(graph.risers.size(), 2U);
  EXPECT_LT(graph.risers[0].at, graph.risers[1].at);
  EXPECT_DOUBLE_EQ(graph.risers[0].before, 100);
  EXPECT_DOUBLE_EQ(graph.risers[1].before, 220);
  EXPECT_DOUBLE_EQ(graph.risers[1].after, 110);
  EXPECT_DOUBLE_EQ(graph.high, 220);
}

TEST(Waterfall, TheStepsOfABranchLeaveNoRemainder) {
  model::Report report = testing::merged_report();
  report.undecided.clear();
  const Table table = waterfall(report, report.metrics[0]).value();
  EXPECT_EQ(table.rows[1].cells[2], "+120");
  EXPECT_EQ(table.rows[3].cells[2], "0");
}

TEST(Staircase, AnUndecidedChangeOnABranchIsShadedAtItsMerge) {
  const model::Report report = testing::merged_report();
  const Staircase graph = staircase_of(report, report.metrics[0]);
  ASSERT_EQ(graph.undecided.size(), 1U);
  EXPECT_EQ(graph.undecided[0].extent.to, 95U);
}

}  // namespace
}  // namespace culprit::report
