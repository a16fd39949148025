#include "compare/check.h"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <utility>
#include "state/saved_reports.h"
#include "support/text.h"

namespace culprit::compare {
namespace {

std::string effect_of(const std::string& metric, const model::Difference& difference) {
  return fmt::format(
      "{} {}", metric,
      difference.change ? support::format_change(*difference.change) : "away from zero");
}

void add_causes(model::Comparison& check, const model::Report& search) {
  for (const model::Step& step : search.steps) {
    if (step.span.difference.regression) {
      check.causes.push_back({search.commits.at(step.span.after),
                              effect_of(step.span.metric, step.span.difference),
                              step.kind != model::Step::Kind::Range});
    }
  }
  for (const model::FailedStretch& failure : search.failures) {
    if (failure.reaches_new_end) {
      check.causes.push_back({search.commits.at(failure.first),
                              failure.metric.empty()
                                  ? fmt::format("a {} failure", name_of(failure.kind))
                                  : "no figure for " + failure.metric,
                              failure.first_is_exact});
    }
  }
  if (check.causes.empty() && search.finished) {
    check.notes.emplace_back(
        "No one commit was shown to make the loss. `culprit report` says what is known.");
  }
  check.finished = search.finished;
  check.cost = {check.cost.builds + search.cost.builds, check.cost.runs + search.cost.runs,
                check.cost.seconds + search.cost.seconds};
}

}  // namespace

model::Report search_proposal(const control::Budget& budget, const Proposal& proposal,
                              const CompareOptions& options,
                              const bisect::StartedSearch::Listener& listener) {
  state::Session& session = budget.session();
  const auto& [old_end, new_end] = proposal.ends;
  session.project.repository().require_whole(proposal.ends);
  bisect::SearchSpec spec{
      .range = fmt::format("{}..{}", old_end.brief(),
                           proposal.is_unmerged ? new_end.brief() : proposal.name),
      .old_end = old_end,
      .new_end = new_end,
      .variant = options.variants.front(),
      .workloads = options.workloads,
      .only = model::Only::Regressions,
      .is_check = true,
      .is_unmerged = proposal.is_unmerged};
  bisect::complete_spec(session.project, spec);
  bisect::StartedSearch search(session, state::SearchKind::Run,
                               "check " + old_end.hex() + new_end.hex(), spec);
  search.run(budget.drive(), budget.left(), listener);
  return search.report();
}

Compared run_check(const control::Budget& budget, const Proposal& proposal, CompareOptions options,
                   std::vector<std::string>& progress) {
  state::Session& session = budget.session();
  options.names = {proposal.ends.old_end.hex(), proposal.ends.new_end.hex()};
  Compared checked = run_comparison(session, options, budget.drive(), budget.left(), progress);
  model::Comparison& check = checked.comparison;
  check.is_check = true;
  check.bisect_commands.clear();
  const std::array labels{fmt::format("{} ({})", proposal.base_name, proposal.ends.old_end.brief()),
                          proposal.name};
  for (std::size_t column = 0; column < labels.size(); ++column) {
    const std::string label = support::one_line(labels.at(column));
    const std::string old = std::exchange(check.columns[column].label, label);
    for (model::Measurement& run : check.measurements) {
      run.label = run.label == old ? label : run.label;
    }
    for (std::string& note : check.notes) {
      boost::replace_all(note, old, label);
    }
  }
  progress.clear();
  if (checked.shows_regression && check.finished) {
    if (!session.project.repository().cut_within(proposal.ends)) {
      add_causes(check, search_proposal(budget, proposal, options, {}));
    } else {
      check.notes.emplace_back(
          "The clone is too shallow to tell which commit makes the loss; `git fetch --deepen` "
          "brings more.");
    }
  }
  state::save_report(session.state, checked.search, check);
  return checked;
}

}  // namespace culprit::compare
