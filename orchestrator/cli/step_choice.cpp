#include "cli/step_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "bisect/proofs.h"
#include "model/errors.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::cli {
namespace {

/// Shorter than any abbreviated hash.
bool is_step_number(const std::string& step) {
  return step.size() < 4 && step.find_first_not_of("0123456789") == std::string::npos;
}

std::optional<model::CommitId> commit_named(const LatestSearch& latest, const std::string& step) {
  try {
    return latest.lab->repository().resolve(step);
  } catch (const model::InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void add_step_argument(CLI::App& command, std::string& step) {
  command.add_option(
      "step", step,
      "Its number in the report, its commit, or \"all\" (default: the largest regression)");
}

std::vector<report::Culprit> chosen_steps(const LatestSearch& latest, const std::string& step) {
  std::vector<report::Culprit> all = report::culprits_of(latest.report);
  if (all.empty()) {
    throw model::InputError(
        latest.report.finished
            ? "the latest search found no step. Search another range with `culprit run`"
            : "the latest search has confirmed no step yet. Go on with `culprit run`");
  }
  if (step == "all") {
    return all;
  }
  if (step.empty()) {
    const auto worst = std::ranges::find(all, report::Tone::Worse, &report::Culprit::tone);
    return {worst == all.end() ? all.front() : *worst};
  }
  const auto commit = is_step_number(step) ? std::nullopt : commit_named(latest, step);
  std::string choices;
  for (const report::Culprit& culprit : all) {
    const model::Step& found = culprit.largest();
    if (step == std::to_string(culprit.number) ||
        (commit &&
         (found.span.after == *commit || std::ranges::count(found.candidates, *commit) > 0))) {
      return {culprit};
    }
    choices += fmt::format("\n  {}  {}  {}", culprit.number, found.span.after.brief(),
                           report::verdict_on(latest.report, culprit));
  }
  throw model::InputError(
      fmt::format("the latest search has no step \"{}\". Choose from:{}", step, choices));
}

std::string step_heading(const model::Report& report, const report::Culprit& culprit) {
  return report::wrapped(report::verdict_on(report, culprit), fmt::format("{}. ", culprit.number)) +
         report::wrapped(
             culprit.largest().span.after.brief() + " " + report::title_of(report, culprit), "   ");
}

void require_same_series(const LatestSearch& latest, run::Lab& lab, const model::Span& span) {
  const run::StepSite site = run::site_of(*latest.lab, latest.bisection->spec(), span);
  const auto series_in = [&](run::Lab& which) {
    return which.catalog().series_of(which.target_at(span.after, site.variant), site.workload);
  };
  if (series_in(lab) != series_in(*latest.lab)) {
    throw model::InputError(
        "the config, the tools or the host have changed since the search, so new runs would not "
        "compare with its steps. Change them back, or search again with `culprit run`");
  }
}

}  // namespace culprit::cli
