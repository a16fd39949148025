#include <algorithm>
#include <iterator>
#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/step_choice.h"
#include "narrow/layouts.h"
#include "proof/verify/verify.h"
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

report::Blocks describe(const model::Report& searched, const proof::TrialOutcome& outcome) {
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
    blocks.emplace_back(
        report::Paragraph{"This stopped early; the same \"culprit verify\" goes on with it."});
  }
  return blocks;
}

ExitCode verify_layouts(const Common& common, const VerifyOptions& options) {
  ChosenSteps chosen(common, options.search, options.step);
  state::Session& session = chosen.again.session;
  Progress progress(session);
  const control::Budget budget(session, progress.drive(), options.limits);
  for (const report::Culprit& culprit : chosen.culprits) {
    const model::LayoutCheck check =
        narrow::check_layouts(budget, chosen.measured(culprit.largest()));
    chosen.print(culprit, report::describe_layouts(check));
    if (!check.finished) {
      return ExitCode::Unfinished;
    }
  }
  return ExitCode::Done;
}

ExitCode verify_steps(const Common& common, const VerifyOptions& options) {
  ChosenSteps chosen(common, options.search, options.step, WithFailures::Yes);
  Progress progress(chosen.again.session);
  const control::Budget budget(chosen.again.session, progress.drive(), options.limits);
  for (const report::Culprit& culprit : chosen.culprits) {
    const auto outcomes =
        proof::verify(budget, chosen.again.search, chosen.report, culprit.steps, options.fix);
    report::Blocks blocks;
    for (const proof::TrialOutcome& outcome : outcomes) {
      std::ranges::move(describe(chosen.report, outcome), std::back_inserter(blocks));
    }
    chosen.print(culprit, blocks);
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
      ->type_name("FILE");
  command
      .add_option("--branch", options->fix.branch,
                  "Try the commits of this branch that the new end lacks")
      ->type_name("BRANCH");
  command.add_option("--commit", options->fix.commits, "Try this one commit; may be repeated")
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
