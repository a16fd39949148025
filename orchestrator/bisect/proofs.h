#pragma once

#include <string>
#include <utility>
#include <vector>

#include "db/store.h"
#include "model/comparison.h"
#include "model/report.h"

// What `explain`, `narrow` and `verify` find out about a step, in the store and back into reports.
// It belongs to the step's commits in their series, so it joins the report of any search that finds
// the same.
namespace culprit::bisect {

/// A step, and what it was measured with.
struct MeasuredStep {
  model::Span span;
  std::string variant;
  std::string workload;
  std::string metric;  ///< As the workload names it.
  std::string series;
  std::string unit;
  std::optional<model::BadRuns> bad_runs;
};

/// What a step of the report was measured by. A failure has only a workload.
model::MetricId origin_of(const model::Report& report, const model::Step& step);

struct Explanation {
  std::vector<model::FunctionTime> functions;
  std::string method;
  std::vector<model::CallTime> stacks;
};

void store_explanation(const db::Store& store, const MeasuredStep& step,
                       const Explanation& explanation);
void store_verification(const db::Store& store, const MeasuredStep& step,
                        const model::CommitId& base, const model::Verification& verification);

void store_narrowing(const db::Store& store, const MeasuredStep& step,
                     const std::string& before_series, const model::Narrowing& narrowing);
void store_layout_check(const db::Store& store, const MeasuredStep& step,
                        const model::LayoutCheck& check);

/// Gives a comparison the latest narrowing of each metric between any two of its columns.
void add_narrowings(model::Comparison& comparison, const db::Store& store);
/// Gives each step its latest explanation, narrowing and layout check, and outcome of each trial.
void add_proofs(model::Report& report, const db::Store& store, db::Id search);

}  // namespace culprit::bisect
