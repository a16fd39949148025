#include "search/findings/estimate.h"

#include <algorithm>

#include "search/choose/next_move.h"

namespace culprit::search {
namespace {

/// A turn of a bisection is taken with about this chance of error.
constexpr double risk_of_a_turn = 0.2;
constexpr double usual_step_size = 2;

model::Estimate work_for_a_metric(const Analysis& analysis) {
  const Trials& trials = analysis.trials;
  const SearchGraph& graph = trials.graph();
  const double spacing = trials.survey_spacing();
  model::Estimate work{0, 1};
  const auto add = [&](double count, const model::Estimate& each) {
    work = {work.builds + count * each.builds, work.runs + count * each.runs};
  };
  const model::Estimate survey_point{1,
                                     std::max(1.0, analysis.runs_to_tell(1, risk_of_a_turn / 2))};
  const double most_steps = real(std::min<std::size_t>(
      trials.policy().top.value_or(graph.last_position()), graph.last_position()));
  if (analysis.samples.main_line.size() < 2) {
    for (const Index end : {graph.main_line().front(), graph.main_line().back()}) {
      add(1, {trials.find(end) ? 0.0 : 1.0, 3});
    }
    add(std::max(std::ceil(real(trials.surveyed_until()) / spacing) - 1, 0.0), survey_point);
    if (!trials.question().searched_until) {
      add(std::min(analysis.beliefs.steps, most_steps),
          work_for_a_step(analysis, spacing, usual_step_size));
    }
    return work;
  }
  for (const Cell& cell : analysis.cells.all) {
    add(real(survey_pieces(analysis, cell) - 1), survey_point);
  }
  for (const StepCandidate& candidate : analysis.candidates) {
    if (candidate.asked && is_open(analysis, candidate)) {
      // What seems one change among many commits often is several.
      const Cell& cell = analysis.cell(candidate.change->places.front());
      const double steps = 1 + analysis.beliefs.steps * cell.weight / real(graph.last_position());
      add(std::min(steps, most_steps),
          work_for_a_step(analysis, candidate.bracket ? 1 : std::min(real(cell.count), spacing),
                          candidate.change->size.mean));
    }
  }
  for (const Doubt& doubt : analysis.beliefs.doubts) {
    if (is_asked(analysis, doubt)) {
      const double commits = std::min(real(analysis.cells.all[doubt.cell].count), spacing);
      add(doubt.plain + 2 * doubt.masked, work_for_a_step(analysis, commits, doubt.size));
    }
  }
  return work;
}

}  // namespace

model::Estimate work_for_a_step(const Analysis& analysis, double commits, double size) {
  size = std::max(std::abs(size), 1.0);
  const double halvings = std::log2(commits);
  const double aim = analysis.risk * aimed_risk_share;
  constexpr double confirming_builds = 1;
  return {halvings + confirming_builds,
          halvings * (1 + analysis.runs_to_tell(size, risk_of_a_turn)) +
              2 * std::max(1.0, analysis.runs_to_tell(size, aim))};
}

model::Estimate estimate_work(const Trials& trials, const Analyses& analyses,
                              const Checks& checks) {
  // Metrics mostly step at the same commits, so the dearest one stands for all.
  model::Estimate most;
  for (const Analysis& analysis : analyses) {
    if (analysis.searched) {
      const model::Estimate work = work_for_a_metric(analysis);
      most = {std::max(most.builds, work.builds), std::max(most.runs, work.runs)};
    }
  }
  const double untried = real(trials.graph().last_position() + 1) - real(trials.all().size());
  most.builds = std::min(most.builds, std::max(untried, 0.0));
  for (const auto& [stage, task] : checks) {
    (task.kind == Task::Kind::Run ? most.runs : most.builds) += real(task.subjects.size());
  }
  return most;
}

}  // namespace culprit::search
