#include "search/planner.h"

#include <algorithm>
#include <set>

#include "search/merges/merge_search.h"

namespace culprit::search {
namespace {

void add_metrics(model::Report& report, const Record& record, const Examined& main) {
  for (std::size_t i = 0; i < record.metrics.size(); ++i) {
    const model::MetricSummary summary =
        i < main.findings.metrics.size() ? main.findings.metrics[i] : model::MetricSummary();
    // A merge's step has given way to those of its branch, which need not add up to it.
    const auto rest = summary.total
                          ? unexplained(main.verdict, record.metrics[i].name, *summary.total)
                          : std::nullopt;
    report.metrics.push_back({.metric = record.metrics[i],
                              .total = summary.total,
                              .remainder = rest.value_or(summary.remainder),
                              .noise = summary.noise,
                              .jitter = summary.jitter,
                              .levels = summary.levels});
  }
  for (const model::MachineMove& move : main.findings.machine_moves) {
    report.machine_shifts.push_back({.metric = record.metrics.at(move.metric).name,
                                     .from = record.runs.at(move.first_run).started_at,
                                     .until = record.runs.at(move.last_run).started_at,
                                     .change = move.change});
  }
}

/// An effect that was found on a branch, or whose ends lie apart, goes to the first switch after
/// its start.
void add_switches(Answer& answer, const LineView& view, const std::vector<model::Span>& effects) {
  const auto positions = view.switches();
  auto& switches = answer.report.switches;
  for (const model::Position position : positions) {
    switches.push_back({.commit = view.commit_at(position)});
    answer.switched.push_back(
        {view.subject_at(position - 1).settings, view.subject_at(position).settings});
  }
  for (const model::Span& effect : effects) {
    const auto start =
        view.line().index_of(effect.side == model::Side::Old ? effect.after : effect.before);
    const auto found = std::ranges::find_if(positions, [&](model::Position position) {
      return start && view.index_at(position) >= *start;
    });
    if (found != positions.end()) {
      switches[found - positions.begin()].effects.push_back(effect);
    } else {
      switches.push_back({.commit = effect.after, .effects = {effect}});
      answer.switched.emplace_back();
    }
  }
}

void add_points(model::Report& report, const LineView& view, const Record& record) {
  std::set<model::Position> positions{0, view.position_of(view.line().turn()), view.length() - 1};
  for (const auto& [subject, build] : record.builds) {
    if (const auto position = view.position_of(subject)) {
      positions.insert(*position);
    }
  }
  for (const model::Position position : positions) {
    report.points.push_back({view.commit_at(position), position});
  }
}

void note_moved_ends(model::Report& report, const LineView& view,
                     const model::LineFindings& findings) {
  const auto note = [&](const std::string& end, model::Position asked, model::Position used) {
    if (asked != used) {
      report.notes.push_back("The " + end + " end, " + view.commit_at(asked).brief() +
                             ", cannot be measured, so it was moved inward to " +
                             view.commit_at(used).brief() + ", the nearest commit found to work.");
    }
  };
  if (findings.old_end && findings.new_end) {
    note("old", 0, *findings.old_end);
    note("new", view.length() - 1, *findings.new_end);
  }
}

/// Sides mean something only when the ends have diverged.
void forget_sides(RangeFindings& verdict) {
  for (auto* steps : {&verdict.steps, &verdict.minor_steps}) {
    std::ranges::for_each(*steps, [](model::Step& step) { step.span.side.reset(); });
  }
  for (auto* spans : {&verdict.gradual, &verdict.switch_effects}) {
    std::ranges::for_each(*spans, [](model::Span& span) { span.side.reset(); });
  }
  std::ranges::for_each(verdict.undecided, [](model::Undecided& open) { open.span.side.reset(); });
}

}  // namespace

Answer plan_search(ChainCache& chains, const Record& record, const Question& question) {
  MergeSearch merges(chains, record, question);
  Examined main = merges.examine_main_line();
  const CommitChain& line = merges.main_line();
  const LineView view(line, record);
  RangeFindings& verdict = main.verdict;
  sort_findings(verdict);
  if (line.turn() == 0) {
    forget_sides(verdict);
  }

  Answer answer{.tasks = verdict.tasks, .remaining = verdict.remaining, .lines = merges.lines()};
  answer.tasks.resize(std::min(answer.tasks.size(), question.policy.slots));
  model::Report& report = answer.report;
  report = {.finished = !verdict.busy,
            .old_end = question.old_end,
            .new_end = question.new_end,
            .length = view.length(),
            .not_reproduced = main.findings.not_reproduced,
            .expected = question.policy.expect,
            .steps = verdict.steps,
            .minor_steps = verdict.minor_steps,
            .undecided = verdict.undecided,
            .gradual = verdict.gradual,
            .failures = verdict.failures,
            .longest_unmeasured = main.findings.longest_unmeasured,
            .notes = verdict.notes};
  if (line.turn() > 0) {
    report.merge_base = line.commits()[line.turn()];
  }
  add_metrics(report, record, main);
  add_switches(answer, view, verdict.switch_effects);
  add_points(report, view, record);
  note_moved_ends(report, view, main.findings);
  return answer;
}

}  // namespace culprit::search
