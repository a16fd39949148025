#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/step_choice.h"
#include "proof/explain/explain.h"
#include "report/narrative/narrative.h"

namespace culprit::cli {
namespace {

struct ExplainOptions {
  std::string step;
  std::optional<state::SearchId> search;
  proof::ExplainRequest request;
};

void explain_steps(const Common& common, const ExplainOptions& options) {
  constexpr std::size_t functions_shown = 10;
  ChosenSteps chosen(common, options.search, options.step);
  state::Session& session = chosen.again.session;
  for (const report::Culprit& culprit : chosen.culprits) {
    const bisect::Explanation found = proof::explain(session, chosen.measured(culprit.largest()),
                                                     options.request, Progress(session).drive());
    const model::Step explained{
        .profile = found.functions, .profile_method = found.method, .stacks = found.stacks};
    chosen.print(culprit, report::describe_profile(explained, functions_shown));
  }
}

}  // namespace

Action define_explain(CLI::App& command) {
  const auto options = std::make_shared<ExplainOptions>();
  command.description(
      "Profile a step's commit and its parent, and list the functions that gained time");
  add_step_argument(command, options->step);
  add_search_option(command, options->search);
  command
      .add_option("--runs", options->request.runs,
                  "How often to sample each commit (default: for 10,000 samples, 3 to 10 times)")
      ->check(at_least_one())
      ->type_name("N");
  command.add_flag("--sample", options->request.sample,
                   "Sample a guest's time in place of counting its instructions");
  return [options](const Common& common) {
    explain_steps(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
