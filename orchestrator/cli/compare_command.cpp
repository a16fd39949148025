#include <spdlog/spdlog.h>

#include <memory>

#include "bisect/proofs.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "compare/comparison.h"
#include "report/render.h"

namespace culprit::cli {
namespace {

struct CompareOptions : compare::CompareOptions {
  control::Limits limits;
  OutputOptions output;
  bool fail_on_regression = false;
};

ExitCode compare_and_print(const Common& common, const CompareOptions& options) {
  const report::Format format = options.output.format();
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  state::Session session(state, settings, state::Source::fetched(settings, state.folders()));
  Progress progress(session);
  auto [comparison, shows_regression, search] =
      compare::run_comparison(session, options, progress.drive(), options.limits, progress.lines());
  bisect::add_narrowings(comparison, state.store());
  write_result(report::render(comparison, format), options.output.file);
  if (!comparison.finished) {
    spdlog::info("stopped at the limit; the same command{} goes on from here",
                 options.fresh ? ", without --fresh," : "");
  }
  if (options.fail_on_regression && shows_regression) {
    return ExitCode::Regression;
  }
  return comparison.finished ? ExitCode::Done : ExitCode::Unfinished;
}

}  // namespace

Action define_compare(CLI::App& command) {
  const auto options = std::make_shared<CompareOptions>();
  command.description("Measure revisions, or ready-made kernels and images, side by side");
  command
      .add_option("what", options->names,
                  "Revisions, or paths of kernels, disk images or artifact folders. The first is "
                  "the baseline")
      ->required()
      ->type_name("REVISION|PATH");
  CLI::Option* variant =
      command
          .add_option("--variant", options->variants,
                      "Use this [variant.NAME] of the config; may be repeated (default: all)")
          ->type_name("NAME");
  command
      .add_flag_callback(
          "--no-variant", [options] { options->variants = {""}; },
          "Use the config without any variant")
      ->excludes(variant);
  add_comparison_options(command, *options);
  add_limit_options(command, options->limits);
  command.add_flag("--fail-on-regression", options->fail_on_regression,
                   "Exit with 1 if a revision is worse than the first, or fails where that works");
  add_output_options(command, options->output);
  return [options](const Common& common) { return compare_and_print(common, *options); };
}

}  // namespace culprit::cli
