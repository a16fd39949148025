#include "cli/step_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output.h"
#include "model/errors.h"
#include "nightly/journal_report.h"
#include "proof/measured_step.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::cli {
namespace {

/// Shorter than any abbreviated hash.
bool is_step_number(const std::string& step) {
  return step.size() < 4 && step.find_first_not_of("0123456789") == std::string::npos;
}

std::optional<model::CommitId> commit_named(const history::Repository& repository,
                                            const std::string& step) {
  try {
    return repository.resolve(step);
  } catch (const model::InputError&) {
    return std::nullopt;
  }
}

std::vector<report::Culprit> chosen_steps(const model::Report& found,
                                          const history::Repository& repository,
                                          const std::string& step, WithFailures failures) {
  std::vector<report::Culprit> all = report::culprits_of(found);
  if (failures == WithFailures::Yes && (step != "all" || all.empty())) {
    for (const model::FailedStretch& failure : found.failures) {
      if (failure.step) {
        all.push_back({all.size() + 1, {&*failure.step}});
      }
    }
  }
  if (all.empty()) {
    throw model::InputError(
        found.finished ? "the search found no step. Search another range with `culprit run`"
                       : "the search has confirmed no step yet. Go on with `culprit run`");
  }
  if (step == "all") {
    return all;
  }
  if (step.empty()) {
    const auto worst = std::ranges::find(all, report::Tone::Worse, &report::Culprit::tone);
    return {worst == all.end() ? all.front() : *worst};
  }
  const auto commit = is_step_number(step) ? std::nullopt : commit_named(repository, step);
  std::string choices;
  for (const report::Culprit& culprit : all) {
    const model::Step& largest = culprit.largest();
    if (step == std::to_string(culprit.number) ||
        (commit &&
         (largest.span.after == *commit || std::ranges::count(largest.candidates, *commit) > 0))) {
      return {culprit};
    }
    choices += fmt::format("\n  {}  {}  {}", culprit.number, largest.span.after.brief(),
                           report::verdict_on(found, culprit));
  }
  throw model::InputError(
      fmt::format("the search has no step \"{}\". Choose from:{}", step, choices));
}

std::string step_heading(const model::Report& report, const report::Culprit& culprit) {
  return report::wrapped(report::verdict_on(report, culprit), fmt::format("{}. ", culprit.number)) +
         report::wrapped(
             culprit.largest().span.after.brief() + " " + report::title_of(report, culprit), "   ");
}

}  // namespace

void add_step_argument(CLI::App& command, std::string& step) {
  command.add_option(
      "step", step,
      "Its number in the report, its commit, or \"all\" (default: the largest regression)");
}

ChosenSteps::ChosenSteps(const Common& common, const std::optional<state::SearchId>& search,
                         const std::string& step, WithFailures failures)
    : again(common, search),
      report(nightly::report_of(again.state, again.search, state::Detail::Findings)),
      culprits(chosen_steps(report, again.session.project.repository(), step, failures)) {}

bisect::MeasuredStep ChosenSteps::measured(const model::Step& step) {
  return proof::measured_step(again.session, again.search, report, step);
}

void ChosenSteps::print(const report::Culprit& culprit, const report::Blocks& blocks) const {
  write_result((&culprit == culprits.data() ? "" : "\n") + step_heading(report, culprit) + "\n" +
               report::lay_out(blocks, 3));
}

}  // namespace culprit::cli
