#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/workplace.h"
#include "compare/bisect_commands.h"
#include "compare/comparer.h"
#include "compare/comparison_builder.h"
#include "report/render.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct CompareOptions {
  std::vector<std::string> names;
  std::vector<std::string> variants;
  std::vector<std::string> workloads;
  std::size_t most_rounds = search::ComparisonLimits().most_rounds;
  run::Limits limits;
  OutputOptions output;
  bool fresh = false;
  bool fail_on_regression = false;
};

/// The options that another command needs to find the same config and state.
std::vector<std::string> words_for(const Common& common) {
  std::vector<std::string> words;
  if (common.config != Common().config) {
    words.insert(words.end(), {"--config", common.config.string()});
  }
  if (!common.state_dir.empty()) {
    words.insert(words.end(), {"--state-dir", common.state_dir.string()});
  }
  return words;
}

std::vector<std::string> round_lines(const run::Comparer& comparer) {
  std::vector<std::string> lines;
  for (const run::Standing& standing : comparer.standings()) {
    lines.push_back(fmt::format(
        "{}: {} done, {}", standing.runs.workload, support::count_of(standing.runs.rounds, "round"),
        standing.open.empty() ? "finished"
                              : support::count_of(standing.open.size(), "column") + " to run on"));
  }
  return lines;
}

void announce_comparison(run::Lab& lab, const run::Comparer& comparer, const run::Limits& limits) {
  const std::size_t columns = comparer.lineup().entrants.size();
  if (comparer.finished()) {
    spdlog::info("this comparison was finished earlier; --fresh measures it again");
    return;
  }
  const model::Cost spent = lab.cost_of(lab.search());
  spdlog::info("{} {} columns", spent.builds + spent.runs > 0 ? "continuing with" : "comparing",
               columns);
  if (limits.runs && *limits.runs < columns) {
    spdlog::warn(
        "warning: only runs of one round are compared, and a round takes {}; raise "
        "--max-runs",
        columns);
  }
}

ExitCode compare_and_print(const Common& common, const CompareOptions& options) {
  const report::Format format = options.output.format();
  const auto lab = open_lab(common, run::Lab::Access::Measure);
  run::Comparer comparer(
      *lab, run::line_up(*lab, options.names, options.variants, options.workloads),
      options.most_rounds,
      options.fresh ? run::Comparer::Start::Afresh : run::Comparer::Start::WhereItStopped);
  announce_comparison(*lab, comparer, options.limits);
  comparer.mark_pause();
  measure(*lab, comparer, options.limits, [&] { return round_lines(comparer); });
  comparer.review();
  comparer.mark_pause();

  model::Comparison comparison = run::build_comparison(*lab, comparer);
  comparison.bisect_commands = run::bisect_commands(*lab, comparer, words_for(common));
  lab->store().set_finished(lab->search(), comparison.finished);
  write_result(report::render(comparison, format), options.output.file);
  if (!comparison.finished) {
    spdlog::info("stopped at the limit; the same command{} goes on from here",
                 options.fresh ? ", without --fresh," : "");
  }
  if (options.fail_on_regression && run::shows_regression(comparer)) {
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
  command
      .add_option("--variant", options->variants,
                  "Use this [variant.NAME] of the config; may be repeated (default: all)")
      ->allow_extra_args(false)
      ->type_name("NAME");
  command.add_option("--workload", options->workloads, "Use only this workload; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME");
  add_limit_options(command, options->limits);
  command
      .add_option("--max-rounds", options->most_rounds,
                  fmt::format("Leave undecided what N rounds have not decided (default: {})",
                              options->most_rounds))
      ->check(at_least_one())
      ->type_name("N");
  command.add_flag("--fresh", options->fresh, "Start again, with new runs");
  command.add_flag("--fail-on-regression", options->fail_on_regression,
                   "Exit with 1 if a revision is worse than the first, or fails where that works");
  add_output_options(command, options->output);
  return [options](const Common& common) { return compare_and_print(common, *options); };
}

}  // namespace culprit::cli
