#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/step_choice.h"
#include "narrow/layouts.h"
#include "nightly/journal_report.h"
#include "proof/measured_step.h"
#include "proof/verify/verify.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::cli {
namespace {

struct VerifyOptions {
  std::string step;
  std::optional<state::SearchId> search;
  proof::Fix fix;
  bool layout = false;
  control::Limits limits;
};

std::string text_of(const model::Report& searched, const proof::TrialOutcome& outcome) {
  report::Bullets verdicts;
  for (const auto& [metric, verdict] : outcome.verdicts) {
    const std::string text = report::describe_trial(metric, verdict);
    if (std::ranges::count(verdicts.items, text) == 0) {
      verdicts.items.push_back(text);
    }
  }
  report::Blocks blocks{report::Paragraph{"Tried on " + report::cite(searched, outcome.base) + ":"},
                        verdicts};
  if (outcome.ending == control::Ending::OutOfBudget) {
    blocks.emplace_back(report::Paragraph{"This stopped early; the same command goes on with it."});
  }
  return "\n" + report::lay_out(blocks, 3);
}

ExitCode verify_layouts(const Common& common, const VerifyOptions& options) {
  Remeasuring again(common, options.search);
  const model::Report searched =
      nightly::report_of(again.state, again.search, state::Detail::Findings);
  const auto culprits = chosen_steps(searched, again.session.project.repository(), options.step);
  Progress progress(again.session);
  narrow::Budget budget(again.session, progress.drive(), options.limits);
  for (const report::Culprit& culprit : culprits) {
    const model::LayoutCheck check = narrow::check_layouts(
        again.session, budget,
        proof::measured_step(again.session, again.search, searched, culprit.largest().span));
    write_result((&culprit == culprits.data() ? "" : "\n") + step_heading(searched, culprit) +
                 "\n" + report::lay_out(report::describe_layouts(check), 3));
    if (!check.finished) {
      return ExitCode::Unfinished;
    }
  }
  return ExitCode::Done;
}

ExitCode verify_steps(const Common& common, const VerifyOptions& options) {
  Remeasuring again(common, options.search);
  const model::Report searched =
      nightly::report_of(again.state, again.search, state::Detail::Findings);
  const auto culprits = chosen_steps(searched, again.session.project.repository(), options.step);
  for (const report::Culprit& culprit : culprits) {
    const auto outcomes =
        proof::verify(again.session, again.search, searched, culprit.steps, options.fix,
                      Progress(again.session).drive(), options.limits);
    write_result((&culprit == culprits.data() ? "" : "\n") + step_heading(searched, culprit));
    for (const proof::TrialOutcome& outcome : outcomes) {
      write_result(text_of(searched, outcome));
    }
    if (outcomes.back().ending == control::Ending::OutOfBudget) {
      return ExitCode::Unfinished;
    }
  }
  return ExitCode::Done;
}

}  // namespace

Action define_verify(CLI::App& command) {
  const auto options = std::make_shared<VerifyOptions>();
  command.description(
      "Revert a step on the new end, or try a fix there, and say how much comes back");
  add_step_argument(command, options->step);
  add_search_option(command, options->search);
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
  command
      .add_flag(
          "--layout", options->layout,
          "Build both sides in five other layouts of the code, and say whether the step stays")
      ->excludes("--patch", "--branch", "--commit");
  add_limit_options(command, options->limits);
  return [options](const Common& common) {
    return options->layout ? verify_layouts(common, *options) : verify_steps(common, *options);
  };
}

}  // namespace culprit::cli
