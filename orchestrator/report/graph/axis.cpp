#include "report/graph/axis.h"

#include <algorithm>
#include <utility>

namespace culprit::report {

Axis::Axis(const model::Report& report) : last_(std::max<std::size_t>(report.length, 2) - 1) {
  for (const model::Point& point : report.points) {
    positions_.emplace(point.commit, point.position);
    last_ = std::max(last_, point.position);
  }
}

std::optional<model::Position> Axis::position(const model::CommitId& commit) const {
  const auto found = positions_.find(commit);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Extent> Axis::extent(const model::CommitId& one, const model::CommitId& other) const {
  const auto first = position(one);
  const auto second = position(other);
  if (!first || !second) {
    return std::nullopt;
  }
  return Extent{std::min(*first, *second), std::max(*first, *second)};
}

std::optional<Extent> Axis::extent(const model::Step& step) const {
  if (step.earlier) {
    return std::nullopt;
  }
  if (const auto direct = extent(step.span.before, step.span.after)) {
    return direct;
  }
  const auto merge = position(step.merged_by.empty() ? step.span.after : step.merged_by.front());
  if (!merge) {
    return std::nullopt;
  }
  if (step.span.side == model::Side::Old || *merge == 0) {
    return Extent{*merge, *merge + 1};
  }
  return Extent{*merge - 1, *merge};
}

std::optional<Extent> Axis::extent(const model::Undecided& open) const {
  if (const auto direct = extent(open.span.before, open.span.after); direct || !open.on_axis) {
    return direct;
  }
  return Extent{std::ranges::min(*open.on_axis), std::ranges::max(*open.on_axis)};
}

double level_after(double level, const model::Difference& difference) {
  return level > 0 && difference.before > 0 && difference.after > 0
             ? level * difference.after / difference.before
             : level + difference.after - difference.before;
}

model::Difference towards_new_end(const model::Span& span) {
  model::Difference difference = span.difference;
  if (span.side == model::Side::Old) {
    std::swap(difference.before, difference.after);
    difference.interval.reset();
    difference.change.reset();
    if (difference.before != 0) {
      difference.change = difference.after / difference.before - 1;
    }
  }
  return difference;
}

}  // namespace culprit::report
