#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "bisect/range_search.h"
#include "cli/commands.h"
#include "cli/one_line.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "model/errors.h"
#include "report/narrative/progress.h"
#include "report/render.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct RunOptions {
  bisect::SearchOptions search;
  control::Limits limits;
  OutputOptions output;
  OneLineOptions one_line;
  bool dry_run = false;
  bool fail_on_regression = false;
};

std::string describe_forecast(const model::Report& known) {
  std::string text =
      fmt::format("{}: {}, on {}\n", support::one_line(known.range),
                  support::count_of(known.length - 1, "commit"), known.setup.machine);
  if (known.finished) {
    return text + "The search is finished: it needs no more builds or runs.\n";
  }
  text += fmt::format("The search is likely to take {}.\n", report::describe_remaining(known));
  if (!known.seconds_left) {
    text += "How long that is will be known once `culprit doctor` has timed a build and a run.\n";
  }
  return text + "Each further step that it comes upon adds to that.\n";
}

ExitCode run_and_print(const Common& common, const RunOptions& options) {
  const report::Format format = options.output.format();
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  bisect::RangeSearch search(state, settings, options.search);
  if (options.dry_run) {
    write_result(describe_forecast(search.forecast()));
    return ExitCode::Done;
  }
  Progress progress(search.session());
  const model::Report found = search.run(progress.drive(), options.limits, progress.listener());
  write_result(report::render(found, format), options.output.file);
  if (!found.finished) {
    spdlog::info("stopped at the limit; `culprit run` goes on from here");
  }
  if (options.fail_on_regression && bisect::has_regression(found)) {
    return ExitCode::Regression;
  }
  return found.finished ? ExitCode::Done : ExitCode::Unfinished;
}

}  // namespace

Action define_run(CLI::App& command) {
  const auto options = std::make_shared<RunOptions>();
  bisect::SearchOptions& search = options->search;
  command.description("Find the steps in a range of commits, or go on with the search");
  CLI::Option* range = command.add_option(
      "range", search.range, "OLD..NEW, as revisions or dates (default: the config's)");
  add_search_option(command, search.search)->excludes(range);
  add_limit_options(command, options->limits);
  command
      .add_option_function<std::string>(
          "--only",
          [&search](const std::string& text) {
            search.only =
                text == "regressions" ? model::Only::Regressions : model::Only::Improvements;
          },
          "Pin down only regressions, or only improvements")
      ->transform(CLI::IsMember({"regressions", "improvements"}, CLI::ignore_case));
  command.add_option("--top", search.top, "Pin down only the N largest steps")
      ->check(at_least_one())
      ->type_name("N");
  command.add_flag("--stop-at-merges", search.stop_at_merges,
                   "Name the merge that brought a step in, and do not search its branch");
  command.add_option("--suspect", search.suspects, "Try this commit first; may be repeated")
      ->type_name("COMMIT");
  command
      .add_option_function<std::string>(
          "--expect",
          [&search](const std::string& text) {
            search.expect = parse_change("--expect", text);
            search.expect_sign = text.find_first_of("+-") != std::string::npos;
          },
          "Stop unless the ends differ by about this much: +12%, -12%, or 12% for either")
      ->type_name("CHANGE");
  command
      .add_option_function<std::string>(
          "--failure-rate",
          [&search](const std::string& text) {
            search.failure_rate = parse_rate("--failure-rate", text);
          },
          "Also find where runs start to fail as rarely as this, such as 5%")
      ->type_name("SHARE");
  add_variant_option(command, search.variant);
  command.add_option("--workload", search.workloads, "Use only this workload; may be repeated")
      ->type_name("NAME");
  command.add_flag("--dry-run", options->dry_run, "Only say what the search is likely to cost");
  command.add_flag(
      "--fail-on-regression", options->fail_on_regression,
      "Exit with 1 if there is a regression, or if the new end fails, even if only now and then");
  add_output_options(command, options->output);
  add_one_line_options(command, options->one_line);
  return [options](const Common& typed) {
    if (!typed.command.empty() && options->search.range.empty()) {
      throw model::InputError(
          "name the range before the command, as in `culprit run v1.0..HEAD -- ./test.sh`");
    }
    const auto common = with_one_line_config(typed, options->one_line, options->search.range);
    return common ? run_and_print(*common, *options) : ExitCode::Done;
  };
}

}  // namespace culprit::cli
