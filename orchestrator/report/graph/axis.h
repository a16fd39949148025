#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/report.h"

namespace culprit::report {

/// A stretch of the graph's axis.
struct Extent {
  model::Position from = 0;
  model::Position to = 0;
};

/// Where a report's commits lie between the old end and the new.
class Axis {
 public:
  explicit Axis(const model::Report& report);

  /// The new end's position; at least 1.
  model::Position last() const { return last_; }

  /// These are empty for commits of a merged branch, which are not on the axis.
  std::optional<model::Position> position(const model::CommitId& commit) const;
  std::optional<Extent> extent(const model::CommitId& one, const model::CommitId& other) const;

  /// A step inside a merged branch lies at its outermost merge, and an earlier one nowhere.
  std::optional<Extent> extent(const model::Step& step) const;
  std::optional<Extent> extent(const model::Undecided& open) const;

 private:
  std::map<model::CommitId, model::Position> positions_;
  model::Position last_ = 1;
};

/// The span's difference as met on the way from the old end to the new: on the old side of
/// diverged ends, that way leads from child to parent.
model::Difference towards_new_end(const model::Span& span);

/// What that difference makes of another level than its own, as that of a branch does at its merge.
double level_after(double level, const model::Difference& difference);

}  // namespace culprit::report
