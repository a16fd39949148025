#pragma once

#include <cstddef>
#include <set>
#include <vector>

#include "compare/rounds.h"
#include "search/comparison.h"

namespace culprit::compare {

/// Some columns, each judged against the first of them.
struct Contrast {
  std::vector<std::size_t> columns;
  std::vector<model::Row> rows;  ///< Their cells are by place in `columns`.
  std::vector<bool> fails_more;  ///< By place: its runs fail more often than the first one's.
};

/// What the rounds so far say under one workload. Columns that were given up are in no contrast.
struct WorkloadTable {
  WorkloadRounds runs;
  Contrast table;
  /// The revisions of each variant among themselves, which is what a search could bisect.
  std::vector<Contrast> within_variants;
  std::set<std::size_t> open;  ///< The columns that need another round.
};

WorkloadTable judge_rounds(const Layout& layout, WorkloadRounds runs,
                           search::ComparisonLimits limits);

/// A real difference whose whole interval lies inside the threshold.
bool is_minor(const model::Metric& metric, const model::Cell& cell);

/// Whether a metric that is searched has this verdict at this place, minor differences aside.
bool has_verdict(const Contrast& contrast, std::size_t place, model::Verdict verdict);

}  // namespace culprit::compare
