#include "search/merges/line_view.h"

#include <algorithm>
#include <cmath>

namespace culprit::search {
namespace {

bool cannot_be_measured(const Record& record, const Subject& subject) {
  const auto build = record.builds.find(subject);
  if (build == record.builds.end()) {
    return false;
  }
  std::size_t failures = 0;
  for (const RunRecord& run : record.runs) {
    if (run.subject == subject && !run.observation.failure) {
      return false;
    }
    failures += run.subject == subject ? 1 : 0;
  }
  return build->second.evidence.state != model::BuildState::Built || failures > 1;
}

/// The same two levels, seen from the other one. Whether NEW is the worse for it stays.
model::Difference turned_round(const model::Difference& difference) {
  model::Difference turned{.before = difference.after,
                           .after = difference.before,
                           .magnitude = difference.magnitude,
                           .regression = difference.regression};
  if (turned.before == 0) {
    return turned;
  }
  const bool ratios = turned.before > 0 && turned.after > 0;
  const auto turn = [&](double change) {
    return ratios && change > -1 ? 1 / (1 + change) - 1
                                 : -change * std::abs(turned.after / turned.before);
  };
  turned.change = difference.change ? turn(*difference.change) : -std::copysign(1.0, turned.before);
  turned.interval = difference.interval ? model::Interval{turn(difference.interval->high),
                                                          turn(difference.interval->low)}
                                        : model::Interval{*turned.change, *turned.change};
  return turned;
}

}  // namespace

LineView::LineView(const CommitChain& line, const Record& record) : line_(line), record_(record) {
  const auto& spans = line.spans();
  for (std::size_t i = 1; i < spans.size(); ++i) {
    const std::size_t first = spans[i].first;
    const model::Position position = first + bridges_.size();
    if (cannot_be_measured(record, {line.commits()[first - 1], spans[i].settings})) {
      bridges_.push_back({position, first, spans[i - 1].settings, position + 1});
    } else {
      bridges_.push_back({position, first - 1, spans[i].settings, position});
    }
  }
}

const LineView::Bridge* LineView::bridge_at(model::Position position) const {
  const auto found = std::ranges::find(bridges_, position, &Bridge::position);
  return found == bridges_.end() ? nullptr : &*found;
}

bool LineView::is_bridge(model::Position position) const { return bridge_at(position) != nullptr; }

std::size_t LineView::index_at(model::Position position) const {
  if (const Bridge* bridge = bridge_at(position)) {
    return bridge->index;
  }
  return position - std::ranges::count_if(
                        bridges_, [&](const Bridge& bridge) { return bridge.position < position; });
}

const model::CommitId& LineView::commit_at(model::Position position) const {
  return line_.commits().at(index_at(position));
}

Subject LineView::subject_at(model::Position position) const {
  const Bridge* bridge = bridge_at(position);
  return {commit_at(position),
          bridge ? bridge->settings : line_.spans()[position - index_at(position)].settings};
}

model::Position LineView::position_of(std::size_t index) const {
  const auto begun = std::ranges::count_if(
      line_.spans(), [&](const SettingsSpan& span) { return span.first <= index; });
  return index + begun - 1;
}

model::Position LineView::gap_of(std::size_t index) const {
  const model::Position position = position_of(index);
  return position > 0 && index_at(position - 1) == index ? position - 1 : position;
}

std::optional<model::Position> LineView::position_of(const Subject& subject) const {
  const auto index = line_.index_of(subject.commit);
  if (!index) {
    return std::nullopt;
  }
  if (const model::Position own = position_of(*index); subject_at(own) == subject) {
    return own;
  }
  for (const Bridge& bridge : bridges_) {
    if (bridge.index == *index && bridge.settings == subject.settings) {
      return bridge.position;
    }
  }
  return std::nullopt;
}

std::vector<model::Position> LineView::switches() const {
  std::vector<model::Position> positions(bridges_.size());
  std::ranges::transform(bridges_, positions.begin(), &Bridge::after_switch);
  return positions;
}

std::optional<model::LineProbe> LineView::probe_for(const Task& task) const {
  using Kind = model::LineProbe::Kind;
  model::LineProbe probe{.kind = task.kind == Task::Kind::Run ? Kind::Run : Kind::Build};
  for (const Subject& subject : task.subjects) {
    const auto position = position_of(subject);
    if (!position) {
      return std::nullopt;
    }
    probe.positions.push_back(*position);
  }
  return probe;
}

model::Evidence LineView::evidence(const std::vector<bool>& inert) const {
  model::Evidence evidence{.length = length(), .metrics = record_.metrics, .switches = switches()};
  for (const auto& [subject, build] : record_.builds) {
    if (const auto position = position_of(subject)) {
      model::BuildEvidence& placed = evidence.builds[*position] = build.evidence;
      // Under settings that were not meant for it, a commit's failure is no finding.
      if (is_bridge(*position) && cannot_be_measured(record_, subject)) {
        placed.state = model::BuildState::Skipped;
      }
    }
  }
  evidence.runs.reserve(record_.runs.size());
  for (const RunRecord& run : record_.runs) {
    const auto position = position_of(run.subject);
    const auto build = position ? evidence.builds.find(*position) : evidence.builds.end();
    const bool counts =
        build != evidence.builds.end() && build->second.state == model::BuildState::Built;
    evidence.runs.emplace_back(run.observation).position = counts ? position : std::nullopt;
  }
  for (const Task& task : record_.pending) {
    if (auto probe = probe_for(task)) {
      evidence.pending.push_back(std::move(*probe));
    }
  }
  evidence.inert = inert;
  for (std::size_t i = 0; i < bridges_.size() && !inert.empty(); ++i) {
    const auto gap = static_cast<std::ptrdiff_t>(bridges_[i].after_switch);
    evidence.inert.insert(evidence.inert.begin() + gap, false);
  }
  return evidence;
}

model::Span LineView::span(std::size_t metric, model::Position before, model::Position after,
                           const model::Difference& difference) const {
  model::Span span{.metric = record_.metrics.at(metric).name,
                   .before = commit_at(before),
                   .after = commit_at(after),
                   .commits = index_at(after) - index_at(before),
                   .difference = difference};
  if (runs_backward(after)) {
    std::swap(span.before, span.after);
    span.difference = turned_round(difference);
    span.side = model::Side::Old;
  } else if (index_at(before) >= line_.turn()) {
    span.side = model::Side::New;
  }
  return span;
}

}  // namespace culprit::search
