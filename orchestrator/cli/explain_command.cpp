#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/step_choice.h"
#include "proof/direct_run.h"
#include "proof/explain/explain.h"
#include "proof/explain/profilers.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::cli {
namespace {

struct ExplainOptions {
  std::string step;
  std::optional<std::size_t> runs;
};

void explain_steps(const Common& common, const ExplainOptions& options) {
  constexpr std::size_t functions_shown = 10;
  const LatestSearch latest = read_latest_search(common);
  const run::SearchSpec& spec = latest.bisection->spec();
  const std::vector<report::Culprit> culprits = chosen_steps(latest, options.step);
  const auto lab = open_lab_like(common, spec);
  run::check_profiler(lab->settings());
  for (const report::Culprit& culprit : culprits) {
    const model::Span& span = culprit.largest().span;
    require_same_series(latest, *lab, span);
    lab->take_up("explain", span.after.hex(), "{}");
    run::Provision builds(*lab, {lab->target_at(span.before, spec.variant),
                                 lab->target_at(span.after, spec.variant)});
    measure(*lab, builds);
    const run::Explanation found = run::explain(*lab, run::site_of(*lab, spec, span), options.runs);
    const model::Step explained{.profile = found.functions, .profile_method = found.method};
    write_result((&culprit == culprits.data() ? "" : "\n") + step_heading(latest.report, culprit) +
                 "\n" + report::lay_out(report::describe_profile(explained, functions_shown), 3));
  }
}

}  // namespace

Action define_explain(CLI::App& command) {
  const auto options = std::make_shared<ExplainOptions>();
  command.description(
      "Profile a step's commit and its parent, and list the functions that gained time");
  add_step_argument(command, options->step);
  command
      .add_option("--runs", options->runs,
                  "How often to run each commit (default: for 10,000 samples, at most 10 times)")
      ->check(at_least_one())
      ->type_name("N");
  return [options](const Common& common) {
    explain_steps(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
