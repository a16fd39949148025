#include <spdlog/spdlog.h>

#include <memory>

#include "bisect/range_search.h"
#include "cli/commands.h"
#include "cli/one_line.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "compare/check.h"

namespace culprit::cli {
namespace {

struct CheckOptions {
  std::vector<std::string> names;
  std::string base;
  compare::CompareOptions compare{.variants = {""}};
  control::Limits limits;
  OutputOptions output;
  OneLineOptions one_line;
};

ExitCode check_and_print(const Common& common, const CheckOptions& options) {
  const report::Format format = options.output.format();
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  const compare::Proposal proposal =
      compare::proposal_of(state, settings, options.names, options.base);
  state::Session session(state, settings, proposal.source);
  Progress progress(session);
  const control::Budget budget(session, progress.drive(), options.limits);
  const auto print = [&](const auto& outcome, bool is_worse) {
    write_result(report::render(outcome, format), options.output.file);
    if (!outcome.finished) {
      spdlog::info("stopped at the limit; the same `culprit check` goes on from here");
    }
    if (is_worse) {
      return ExitCode::Regression;
    }
    return outcome.finished ? ExitCode::Done : ExitCode::Unfinished;
  };
  if (settings.has_test()) {
    const model::Report found =
        compare::search_proposal(budget, proposal, options.compare, progress.listener());
    return print(found, bisect::has_regression(found));
  }
  const compare::Compared checked =
      compare::run_check(budget, proposal, options.compare, progress.lines());
  return print(checked.comparison, checked.shows_regression);
}

}  // namespace

Action define_check(CLI::App& command) {
  const auto options = std::make_shared<CheckOptions>();
  command.description("Compare a branch, patches or uncommitted work with its fork point");
  command
      .add_option("what", options->names,
                  "A branch, or patch files and mboxes (default: the working tree)")
      ->type_name("BRANCH|PATCH");
  command
      .add_option("--base", options->base,
                  "What it is to be merged into (default: source.branch, or main)")
      ->type_name("REVISION");
  add_variant_option(command, options->compare.variants.front());
  add_comparison_options(command, options->compare);
  add_limit_options(command, options->limits);
  add_output_options(command, options->output);
  add_one_line_options(command, options->one_line);
  return [options](const Common& typed) {
    const auto common = with_one_line_config(typed, options->one_line, "");
    return common ? check_and_print(*common, *options) : ExitCode::Done;
  };
}

}  // namespace culprit::cli
