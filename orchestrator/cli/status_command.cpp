#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "nightly/journal_report.h"
#include "nightly/overview.h"
#include "report/narrative/progress.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

std::string describe_search(const model::Report& report, bool running) {
  std::string state = running ? "unfinished" : "unfinished; run the same command to go on";
  if (report.finished) {
    state = "finished";
  }
  std::string text = fmt::format(
      "Search of {} ({}): {}.\nSpent: {} and {}, {}.\n", support::one_line(report.range),
      support::count_of(report.length - 1, "commit"), state,
      support::count_of(report.cost.builds, "build"), support::count_of(report.cost.runs, "run"),
      support::format_duration(report.cost.seconds));
  for (const std::string& line : report::progress_lines(report)) {
    text += line + "\n";
  }
  return text;
}

std::string status_text(const Common& common, std::optional<state::SearchId> named) {
  constexpr auto nothing = "No search has been started here. Start one with `culprit run`.\n";
  if (!named &&
      !std::filesystem::exists(state::Folders{.state = state_folder(common)}.database())) {
    config::load(common.config);
    return nothing;
  }
  const ReadOnly reading(common);
  const state::State& state = reading.state;
  const auto process = state.other_process();
  std::string text = process ? fmt::format("Running as process {}.\n", *process) : "";
  for (const auto& activity :
       process ? control::activities_in(state) : std::vector<control::Activity>()) {
    text += "  " + describe(activity) + "\n";
  }
  const auto row =
      named ? state::chosen_search(state, common.config, named, bisect::searches_of_ranges)
            : state::latest_search(state, common.config, bisect::searches_of_ranges);
  std::vector<std::string> parts;
  std::filesystem::path config = common.config;
  if (row) {
    const bisect::OpenedSearch search = reading.open(*row);
    config = search.config_file();
    parts.push_back(describe_search(nightly::report_of(state, search, state::Detail::Findings),
                                    process.has_value()));
  }
  for (const nightly::Journal& journal : nightly::Journal::all_of(state, config)) {
    parts.push_back(nightly::overview(journal, reading.settings.value_or(config::Settings()),
                                      process.has_value()));
  }
  return text + (parts.empty() ? nothing : fmt::to_string(fmt::join(parts, "\n")));
}

}  // namespace

Action define_status(CLI::App& command) {
  const auto search = std::make_shared<std::optional<state::SearchId>>();
  command.description("Say what is running, what has been found and what is left");
  add_search_option(command, *search);
  return [search](const Common& common) {
    write_result(status_text(common, *search));
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
