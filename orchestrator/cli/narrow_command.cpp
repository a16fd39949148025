#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/step_choice.h"
#include "cli/wiring.h"
#include "model/errors.h"
#include "narrow/narrow.h"
#include "report/narrative/narrative.h"
#include "report/render.h"
#include "vm/host/process.h"

namespace culprit::cli {
namespace {

struct NarrowOptions {
  std::string step;
  std::optional<state::SearchId> search;
  narrow::VariantQuestion question;
  control::Limits limits;
};

/// The one of that metric, or else the largest that has the commit's own tone.
const model::Step& step_to_narrow(const report::Culprit& culprit, const std::string& metric) {
  for (const model::Step* step : culprit.steps) {
    if (metric.empty() ? step->span.difference.regression == (culprit.tone() == report::Tone::Worse)
                       : step->span.metric == metric) {
      return *step;
    }
  }
  throw model::InputError(fmt::format(R"(step {} is not one of the metric "{}". Try --metric {})",
                                      culprit.number, metric, culprit.largest().span.metric));
}

ExitCode narrow_steps(const Common& common, const NarrowOptions& options) {
  constexpr std::size_t lines_shown = 40;
  ChosenSteps chosen(common, options.search, options.step, WithFailures::Yes);
  state::Session& session = chosen.again.session;
  Progress progress(session);
  const control::Budget budget(session, progress.drive(), options.limits);
  for (const report::Culprit& culprit : chosen.culprits) {
    const model::Step& step = step_to_narrow(culprit, options.question.metric);
    const auto [found, patch] = narrow::narrow_step(budget, chosen.measured(step), step.kind);
    report::Blocks blocks = report::describe_narrowing(found, lines_shown);
    if (!patch.empty()) {
      blocks.emplace_back(report::Paragraph{"As a patch:"});
      blocks.emplace_back(
          report::Verbatim{.lines = {vm::shell_quote(std::filesystem::proximate(patch).string())}});
    }
    chosen.print(culprit, blocks);
    if (!found.finished) {
      return ExitCode::Unfinished;
    }
  }
  return ExitCode::Done;
}

ExitCode narrow_between_variants(const Common& common, const NarrowOptions& options) {
  narrow::VariantQuestion question = options.question;
  question.revision = options.step;
  if (question.variants.size() == 1) {
    question.variants.insert(question.variants.begin(), "");
  }
  if (question.variants.size() != 2 || question.variants[0] == question.variants[1]) {
    throw model::InputError(
        "give --variant twice, with two names, or once to go from the config without any variant");
  }
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  state::Session session(state, settings, state::Source::fetched(settings, state.folders()));
  Progress progress(session);
  const control::Budget budget(session, progress.drive(), options.limits);
  const model::Comparison comparison = narrow::narrow_variants(budget, question, progress.lines());
  write_result(report::render(comparison, report::Format::Text));
  const bool finished = comparison.finished && comparison.narrowings.back().finished;
  return finished ? ExitCode::Done : ExitCode::Unfinished;
}

}  // namespace

Action define_narrow(CLI::App& command) {
  const auto options = std::make_shared<NarrowOptions>();
  command.description("Find the hunks, inner commits, options or boot arguments that make a step");
  add_step_argument(command, options->step);
  CLI::Option* search = add_search_option(command, options->search);
  CLI::Option* variant =
      command
          .add_option("--variant", options->question.variants,
                      "Narrow the difference between two variants, or from the plain config to "
                      "one. In place of a step, name a revision (default: the branch's tip)")
          ->excludes(search)
          ->type_name("NAME");
  command
      .add_option("--workload", options->question.workloads,
                  "Compare the variants only under this workload; may be repeated")
      ->needs(variant)
      ->type_name("NAME");
  command
      .add_option("--metric", options->question.metric,
                  "Go by this metric (default: the one with the largest regression)")
      ->type_name("NAME");
  add_limit_options(command, options->limits);
  return [options](const Common& common) {
    return options->question.variants.empty() ? narrow_steps(common, *options)
                                              : narrow_between_variants(common, *options);
  };
}

}  // namespace culprit::cli
