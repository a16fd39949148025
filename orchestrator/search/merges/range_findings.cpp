#include "search/merges/range_findings.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace culprit::search {
namespace {

constexpr std::size_t listed_candidates = 50;

model::Span span_in(const model::Span& span) { return span; }
model::Span span_in(const model::Step& step) { return step.span; }
model::Span span_in(const model::Undecided& open) { return open.span; }

template <typename Item, typename Key>
void add_new(std::vector<Item>& items, const std::vector<Item>& more, Key key) {
  for (const Item& item : more) {
    if (std::ranges::find(items, key(item), key) == items.end()) {
      items.push_back(item);
    }
  }
}

/// Calls `visit` with each list of findings that has a size, of each verdict.
template <typename Visit, typename... Verdicts>
void for_sized_findings(Visit visit, Verdicts&... verdicts) {
  visit(verdicts.steps...);
  visit(verdicts.minor_steps...);
  visit(verdicts.undecided...);
  visit(verdicts.gradual...);
  visit(verdicts.switch_effects...);
}

/// The subject's values in the blocks that also measured `partner`.
std::vector<double> paired_values(const Record& record, std::size_t metric, const Subject& subject,
                                  const Subject& partner) {
  const auto has_value = [&](const RunRecord& run, const Subject& of) {
    return run.subject == of && !run.observation.failure && run.observation.values.at(metric);
  };
  std::set<std::size_t> blocks;
  for (const RunRecord& run : record.runs) {
    if (has_value(run, partner)) {
      blocks.insert(run.observation.block);
    }
  }
  std::vector<double> all;
  std::vector<double> paired;
  for (const RunRecord& run : record.runs) {
    if (has_value(run, subject)) {
      all.push_back(*run.observation.values[metric]);
      if (blocks.contains(run.observation.block)) {
        paired.push_back(all.back());
      }
    }
  }
  return paired.empty() ? all : paired;
}

}  // namespace

void absorb(RangeFindings& verdict, const RangeFindings& other) {
  add_new(verdict.tasks, other.tasks, std::identity());
  add_new(verdict.notes, other.notes, std::identity());
  add_new(verdict.failures, other.failures,
          [](const model::FailedStretch& stretch) { return stretch.first; });
  for_sized_findings(
      [](auto& items, const auto& more) {
        add_new(items, more, [](const auto& item) {
          const model::Span& span = span_in(item);
          return std::tuple(span.metric, span.before, span.after);
        });
      },
      verdict, other);
  verdict.busy = verdict.busy || other.busy;
  verdict.remaining.builds += other.remaining.builds;
  verdict.remaining.runs += other.remaining.runs;
}

void sort_findings(RangeFindings& verdict) {
  for_sized_findings(
      [](auto& items) {
        std::ranges::stable_sort(items, std::greater(), [](const auto& item) {
          return span_in(item).difference.magnitude;
        });
      },
      verdict);
}

model::Step step_of(const LineView& view, const Record& record, const model::LineStep& found) {
  model::Step step{.span = view.span(found.metric, found.before, found.after, found.difference),
                   .confidence = found.confidence};
  const bool backward = view.runs_backward(found.after);
  const Subject older = view.subject_at(backward ? found.after : found.before);
  const Subject newer = view.subject_at(backward ? found.before : found.after);
  step.runs_before = paired_values(record, found.metric, older, newer);
  step.runs_after = paired_values(record, found.metric, newer, older);
  if (step.span.commits > 1) {
    step.kind = model::Step::Kind::Range;
    const std::size_t start = view.index_at(backward ? found.after : found.before);
    for (std::size_t i = 1; i <= std::min(step.span.commits, listed_candidates); ++i) {
      step.candidates.push_back(view.line().commits()[backward ? start - i : start + i]);
    }
  }
  return step;
}

model::Undecided undecided_of(const LineView& view, const model::OpenStep& open) {
  model::Undecided undecided{
      .span = view.span(open.metric, open.before, open.after, open.difference),
      .reason = open.reason,
      .more_runs = open.more_runs};
  for (const model::Candidate& candidate : open.candidates) {
    const model::Span span = view.span(open.metric, candidate.before, candidate.after, {});
    undecided.candidates.push_back({span.before, span.after, candidate.chance});
  }
  return undecided;
}

model::FailedStretch failure_of(const LineView& view, const Record& record,
                                const model::BrokenStretch& broken) {
  const bool backward = view.runs_backward(broken.last);
  const Subject first = view.subject_at(backward ? broken.last : broken.first);
  model::FailedStretch stretch{
      .kind = broken.kind,
      .first = first.commit,
      .last = view.commit_at(backward ? broken.first : broken.last),
      .commits = view.index_at(broken.last) - view.index_at(broken.first) + 1,
      .first_is_exact = broken.first_is_exact && !backward,
      .reaches_new_end = broken.last + 1 == view.length()};
  if (const auto build = record.builds.find(first); build != record.builds.end()) {
    stretch.reason = build->second.reason;
  }
  for (const RunRecord& run : record.runs) {
    if (run.subject == first && run.observation.failure == broken.kind) {
      stretch.reason = run.reason;
    }
  }
  return stretch;
}

std::optional<double> unexplained(const RangeFindings& verdict, const std::string& metric,
                                  const model::Difference& total) {
  const auto has_ratio = [](const model::Difference& difference) {
    return difference.change && difference.before > 0 && difference.after > 0;
  };
  bool composes = has_ratio(total);
  double ratio = 1 + total.change.value_or(0);
  for_sized_findings(
      [&](const auto& items) {
        for (const auto& item : items) {
          if (const model::Span& span = span_in(item); span.metric == metric) {
            composes = composes && has_ratio(span.difference);
            const double own = 1 + span.difference.change.value_or(0);
            ratio = span.side == model::Side::Old ? ratio * own : ratio / own;
          }
        }
      },
      verdict);
  return composes ? std::optional(ratio - 1) : std::nullopt;
}

}  // namespace culprit::search
