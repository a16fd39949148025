#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/report.h"
#include "search/merges/line_view.h"
#include "search/record.h"

namespace culprit::search {

/// What a line and the branches below it show, by commit, and what they still need.
struct RangeFindings {
  std::vector<Task> tasks;
  bool busy = false;  ///< It has tasks, or waits for some.
  model::Estimate remaining;
  std::vector<model::Step> steps;
  std::vector<model::Step> minor_steps;
  std::vector<model::Undecided> undecided;
  std::vector<model::Span> gradual;
  std::vector<model::FailedStretch> failures;
  std::vector<model::Span> switch_effects;
  std::vector<std::string> notes;
};

/// Adds what `verdict` does not hold yet; two merges can lead to one branch.
void absorb(RangeFindings& verdict, const RangeFindings& other);

/// Largest first.
void sort_findings(RangeFindings& verdict);

// The planner's findings, by commit.
model::Step step_of(const LineView& view, const Record& record, const model::LineStep& found);
model::Undecided undecided_of(const LineView& view, const model::OpenStep& open);
model::FailedStretch failure_of(const LineView& view, const Record& record,
                                const model::BrokenStretch& broken);

/// The part of `total`, as a change, that the verdict's findings on `metric` leave unexplained.
/// Nothing where levels are not all positive, as ratios then do not compose.
std::optional<double> unexplained(const RangeFindings& verdict, const std::string& metric,
                                  const model::Difference& total);

}  // namespace culprit::search
