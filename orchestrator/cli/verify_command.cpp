#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/step_choice.h"
#include "proof/verify/verifier.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::cli {
namespace {

struct VerifyOptions {
  std::string step;
  run::Fix fix;
  run::Limits limits;
};

std::vector<run::Claim> claims_of(const LatestSearch& latest, const report::Culprit& culprit) {
  std::vector<run::Claim> claims;
  for (const model::Step* step : culprit.steps) {
    for (const model::MetricReport& metric : latest.report.metrics) {
      if (metric.metric.name == step->span.metric) {
        claims.push_back({run::site_of(*latest.lab, latest.bisection->spec(), step->span), metric});
      }
    }
  }
  return claims;
}

struct TrialOutcome {
  run::Ending ending = run::Ending::Finished;
  bool has_figure = false;
  std::string text;
};

TrialOutcome try_on(const model::CommitId& tip, const LatestSearch& latest, run::Lab& lab,
                    const report::Culprit& culprit, const VerifyOptions& options) {
  const model::Span& span = culprit.largest().span;
  const run::Target base = lab.target_at(tip, latest.bisection->spec().variant);
  const run::Trial trial =
      options.fix.empty() ? run::undoing(lab, base, span) : run::fixing(lab, base, options.fix);
  lab.take_up("verify", span.after.hex() + " " + trial.name, "{}");
  const std::vector<run::Claim> claims = claims_of(latest, culprit);
  run::Verifier verifier(lab, trial, claims);
  const run::Ending ending = measure(lab, verifier, options.limits);

  report::Bullets outcomes;
  bool has_figure = false;
  for (const run::Claim& claim : claims) {
    const model::Verification verdict = verifier.verdict(claim);
    has_figure = has_figure || verdict.difference;
    if (verdict.difference || ending == run::Ending::Finished) {
      run::store_verification(lab, claim.site, tip, verdict);
    }
    const std::string outcome = report::describe_trial(claim.metric.metric, verdict);
    if (std::ranges::count(outcomes.items, outcome) == 0) {
      outcomes.items.push_back(outcome);
    }
  }
  report::Blocks blocks{report::Paragraph{"Tried on " + report::cite(latest.report, tip) + ":"},
                        outcomes};
  if (ending == run::Ending::OutOfBudget) {
    blocks.emplace_back(report::Paragraph{"This stopped early; the same command goes on with it."});
  }
  return {ending, has_figure, "\n" + report::lay_out(blocks, 3)};
}

run::Ending verify_step(const LatestSearch& latest, run::Lab& lab, const report::Culprit& culprit,
                        const VerifyOptions& options) {
  const model::Span& span = culprit.largest().span;
  require_same_series(latest, lab, span);
  const TrialOutcome at_end =
      try_on(run::last_working_commit(latest.report, span.metric), latest, lab, culprit, options);
  write_result(step_heading(latest.report, culprit) + at_end.text);
  if (at_end.has_figure || at_end.ending != run::Ending::Finished || !options.fix.empty()) {
    return at_end.ending;
  }
  // A step that was undone since can still be proved where it held.
  const auto earlier = run::last_commit_before_undoing(lab.repository(), latest.report, span);
  const TrialOutcome again =
      earlier ? try_on(*earlier, latest, lab, culprit, options) : TrialOutcome{};
  write_result(again.text);
  return again.ending;
}

}  // namespace

Action define_verify(CLI::App& command) {
  const auto options = std::make_shared<VerifyOptions>();
  command.description(
      "Revert a step on the new end, or try a fix there, and say how much comes back");
  add_step_argument(command, options->step);
  command
      .add_option("--patch", options->fix.patches,
                  "Try this patch in place of the revert; may be repeated")
      ->check(CLI::ExistingFile.description(""))
      ->allow_extra_args(false)
      ->type_name("FILE");
  command
      .add_option("--branch", options->fix.branch,
                  "Try the commits of this branch that the new end lacks")
      ->type_name("BRANCH");
  command.add_option("--commit", options->fix.commits, "Try this one commit; may be repeated")
      ->allow_extra_args(false)
      ->type_name("COMMIT");
  add_limit_options(command, options->limits);
  return [options](const Common& common) {
    const LatestSearch latest = read_latest_search(common);
    const std::vector<report::Culprit> culprits = chosen_steps(latest, options->step);
    const auto lab = open_lab_like(common, latest.bisection->spec());
    for (const report::Culprit& culprit : culprits) {
      write_result(&culprit == culprits.data() ? "" : "\n");
      if (verify_step(latest, *lab, culprit, *options) == run::Ending::OutOfBudget) {
        return ExitCode::Unfinished;
      }
    }
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
