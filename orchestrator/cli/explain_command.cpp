#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/step_choice.h"
#include "compare/comparison.h"
#include "model/errors.h"
#include "proof/explain/explain.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"
#include "state/named_target.h"

namespace culprit::cli {
namespace {

struct ExplainOptions {
  std::string step;
  std::string other;
  std::string variant;
  std::string workload;
  std::optional<state::SearchId> search;
  proof::ExplainRequest request;
};

report::Blocks blocks_of(const bisect::Explanation& found) {
  constexpr std::size_t functions_shown = 10;
  return report::describe_profile(
      {.profile = found.functions, .profile_method = found.method, .stacks = found.stacks},
      functions_shown);
}

/// Whether it is something ready-made that has been compared, which no step can be.
bool is_ready_made(const Common& common, const std::string& name) {
  const ReadOnly reading(common);
  return state::is_plainly_a_path(name) || state::ready_made_with_id(reading.state, name);
}

void explain_pair(const Common& common, const ExplainOptions& options) {
  const config::Settings settings = config::load(common.config, options.variant);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  state::Session session(state, settings, state::Source::fetched(settings, state.folders()));
  const std::string workload =
      state::workloads_named(settings, options.workload.empty() ? std::vector<std::string>()
                                                                : std::vector{options.workload})
          .front();
  const state::Target named =
      state::target_named(state, session.project, options.step, options.variant);
  const auto sides = options.other.empty()
                         ? compare::against_baseline(session, named)
                         : std::array{named, state::target_named(state, session.project,
                                                                 options.other, options.variant)};
  const bisect::Explanation found =
      proof::explain(session, sides, workload, options.request, Progress(session).drive());
  write_result(fmt::format("From {} to {}\n\n", describe(sides[0]), describe(sides[1])) +
               report::lay_out(blocks_of(found), 3));
}

void explain_steps(const Common& common, const ExplainOptions& options) {
  ChosenSteps chosen(common, options.search, options.step);
  state::Session& session = chosen.again.session;
  for (const report::Culprit& culprit : chosen.culprits) {
    const bisect::Explanation found = proof::explain(session, chosen.measured(culprit.largest()),
                                                     options.request, Progress(session).drive());
    chosen.print(culprit, blocks_of(found));
  }
}

}  // namespace

Action define_explain(CLI::App& command) {
  const auto options = std::make_shared<ExplainOptions>();
  command.description(
      "Profile a step's commit and its parent, and list the functions that gained time");
  add_step_argument(command, options->step);
  command.add_option("other", options->other,
                     "With this, both are revisions or ready-made kernels, and the second is set "
                     "against the first");
  add_search_option(command, options->search);
  add_variant_option(command, options->variant);
  command
      .add_option("--workload", options->workload,
                  "For two revisions or kernels (default: the first)")
      ->type_name("NAME");
  command
      .add_option("--runs", options->request.runs,
                  "How often to sample each commit (default: for 10,000 samples, 3 to 10 times)")
      ->check(at_least_one())
      ->type_name("N");
  command.add_flag("--sample", options->request.sample,
                   "Sample a guest's time in place of counting its instructions");
  return [options](const Common& common) {
    if (!options->other.empty() || is_ready_made(common, options->step)) {
      explain_pair(common, *options);
    } else if (!options->variant.empty() || !options->workload.empty()) {
      throw model::InputError(
          "a step is explained as it was measured. Leave out --variant and --workload");
    } else {
      explain_steps(common, *options);
    }
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
