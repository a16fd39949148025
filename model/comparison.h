#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"

namespace culprit::model {

/// Why a column cannot be measured.
struct Failure {
  Outcome kind = Outcome::Build;
  std::string reason;
  bool skipped = false;
};

/// A revision or a ready-made image, in one variant.
struct Column {
  std::string label;
  std::optional<Commit> commit;
  std::optional<Failure> failure;  ///< Why it has no figures, or fails more often than the first.
  std::vector<CounterChange> counters;  ///< From the first column, under the first workload.
};

enum class Verdict { Baseline, Better, Worse, WithinNoise, Undecided };
constexpr auto names_of(Verdict /*tag*/) {
  return std::array{"baseline", "better", "worse", "within_noise", "undecided"};
}

struct Cell {
  std::size_t runs = 0;  ///< With none, the rest means nothing.
  double centre = 0;
  Interval interval;
  std::optional<Difference> difference;  ///< From the first column.
  Verdict verdict = Verdict::Undecided;
};

struct Row {
  Metric metric;
  std::vector<Cell> cells;  ///< By column.
};

/// A commit that `culprit check` has found to make something worse.
struct Cause {
  Commit commit;
  std::string effect;    ///< Such as "sys +12.0%" or "did not build".
  bool is_exact = true;  ///< Otherwise it may be one of the untestable commits before it.
};

/// Everything that any format says about `culprit compare`, or `culprit check`.
struct Comparison {
  bool finished = false;
  Setup setup;
  double confidence = 0.99;
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::vector<std::string> bisect_commands;  ///< A `culprit run` line for each difference.
  std::vector<std::string> notes;
  Cost cost;
  std::vector<Measurement> measurements;
  std::vector<Narrowing> narrowings;  ///< Between two of its columns, oldest first.
  bool is_check = false;              ///< Its columns are a base, and the work on top of it.
  std::vector<Cause> causes;
};

}  // namespace culprit::model
