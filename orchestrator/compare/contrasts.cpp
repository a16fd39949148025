#include "compare/contrasts.h"

#include <algorithm>
#include <map>

#include "model/mapped.h"

namespace culprit::compare {
namespace {

/// Failed runs give the statistics nothing to go on, and must not pass for a finished column.
void reopen_unmeasured(WorkloadTable& judged, const Contrast& contrast, std::size_t least_rounds) {
  const auto lacks_runs = [&](std::size_t place) {
    return std::ranges::all_of(
        contrast.rows, [&](const model::Row& row) { return row.cells[place].runs < least_rounds; });
  };
  for (std::size_t place = 0; place < contrast.columns.size(); ++place) {
    if (lacks_runs(place) || lacks_runs(0)) {
      judged.open.insert({contrast.columns.front(), contrast.columns[place]});
    }
  }
}

Contrast judge_columns(WorkloadTable& judged, const std::vector<std::size_t>& columns,
                       const search::ComparisonLimits& limits) {
  const auto values =
      mapped(columns, [&](const std::size_t column) { return judged.runs.columns[column].values; });
  search::ComparisonPlan plan = search::plan_comparison(judged.runs.metrics, values, limits);
  for (const std::size_t place : plan.another_round) {
    judged.open.insert(columns[place]);
  }
  Contrast contrast{columns, std::move(plan.rows)};
  reopen_unmeasured(judged, contrast, limits.least_rounds);
  for (const std::size_t column : columns) {
    const model::Verdict verdict = search::compare_failures(
        judged.runs.columns[columns.front()].count, judged.runs.columns[column].count);
    contrast.fails_more.push_back(verdict == model::Verdict::Worse);
    if (verdict == model::Verdict::Undecided && column != columns.front()) {
      judged.open.insert({columns.front(), column});
    }
  }
  return contrast;
}

/// The table's cells for its first few columns.
Contrast head_of(Contrast table, std::size_t columns) {
  table.columns.resize(columns);
  table.fails_more.resize(columns);
  for (model::Row& row : table.rows) {
    row.cells.resize(columns);
  }
  return table;
}

}  // namespace

WorkloadTable judge_rounds(const Layout& layout, WorkloadRounds runs,
                           search::ComparisonLimits limits) {
  WorkloadTable judged{.runs = std::move(runs)};
  std::vector<std::size_t> working;
  std::map<std::size_t, std::vector<std::size_t>> by_variant;
  for (std::size_t column = 0; column < layout.columns.size(); ++column) {
    if (!judged.runs.columns[column].given_up) {
      working.push_back(column);
      by_variant[column / layout.subjects].push_back(column);
    }
  }
  if (working.empty()) {
    return judged;
  }
  // The risk is shared out among all the tables that are judged.
  const std::size_t contrasts = layout.subjects > 1 ? layout.columns.size() / layout.subjects : 1;
  limits.confidence =
      1 - (1 - limits.confidence) / static_cast<double>(contrasts * layout.workloads.size());
  judged.table = judge_columns(judged, working, limits);
  for (const auto& [variant, columns] : by_variant) {
    if (columns.size() > 1) {
      judged.within_variants.push_back(columns.front() == working.front()
                                           ? head_of(judged.table, columns.size())
                                           : judge_columns(judged, columns, limits));
    }
  }
  if (judged.runs.rounds >= limits.most_rounds) {
    judged.open.clear();
  }
  return judged;
}

bool is_minor(const model::Metric& metric, const model::Cell& cell) {
  const auto interval = cell.difference ? cell.difference->interval : std::nullopt;
  return (cell.verdict == model::Verdict::Worse || cell.verdict == model::Verdict::Better) &&
         interval && interval->high < metric.threshold &&
         1 + interval->low > 1 / (1 + metric.threshold);
}

bool has_verdict(const Contrast& contrast, std::size_t place, model::Verdict verdict) {
  return std::ranges::any_of(contrast.rows, [&](const model::Row& row) {
    const model::Cell& cell = row.cells[place];
    return row.metric.bisect && cell.runs > 0 && cell.verdict == verdict &&
           !is_minor(row.metric, cell);
  });
}

}  // namespace culprit::compare
