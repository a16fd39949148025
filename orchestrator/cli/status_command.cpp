#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "nightly/journal_report.h"
#include "nightly/overview.h"
#include "report/narrative/narrative.h"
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
      "Search of {}{} ({}): {}.\nSpent: {} and {}, {}.\n", support::one_line(report.range),
      report.setup.variant.empty() ? "" : " [" + support::one_line(report.setup.variant) + "]",
      support::count_of(report.length - 1, "commit"), state,
      support::count_of(report.cost.builds, "build"), support::count_of(report.cost.runs, "run"),
      support::format_duration(report.cost.seconds));
  for (const std::string& line : report::progress_lines(report)) {
    text += line + "\n";
  }
  return text;
}

std::string describe_comparison(const state::State& state, const state::StoredSearch& row) {
  const auto saved = state::saved_comparison(state, row.id);
  return fmt::format("Comparison of {}: {}.\n{}\n{}", support::one_line(compare::title_of(row)),
                     row.finished ? "finished" : "unfinished",
                     report::describe_cost(state::cost_of(state, row.id)),
                     saved ? fmt::format("{}\n`culprit report --search {}` prints its table.\n",
                                         report::headline(*saved), row.id)
                           : "");
}

struct StatusOptions {
  std::optional<state::SearchId> search;
  std::string variant;
};

std::string status_text(const Common& common, const StatusOptions& options) {
  const auto& [named, variant] = options;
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
  const auto row = reading.search_to_show(named, variant);
  std::vector<std::string> parts;
  std::filesystem::path config = common.config;
  const auto latest = named || !variant.empty()
                          ? row
                          : state::latest_search(state, common.config, state::all_kinds);
  if (latest && latest->kind == state::SearchKind::Compare) {
    parts.push_back(describe_comparison(state, *latest));
  }
  if (row && row->kind != state::SearchKind::Compare) {
    const bisect::OpenedSearch search = reading.open(*row);
    config = search.config_file();
    parts.push_back(describe_search(nightly::report_of(state, search, state::Detail::Findings),
                                    process.has_value()));
  }
  for (const nightly::Journal& journal : nightly::Journal::all_of(state, config)) {
    if (variant.empty() || journal.variant() == variant) {
      parts.push_back(nightly::overview(journal, reading.settings.value_or(config::Settings()),
                                        process.has_value()));
    }
  }
  return text + (parts.empty() && !process ? nothing : fmt::to_string(fmt::join(parts, "\n")));
}

}  // namespace

Action define_status(CLI::App& command) {
  const auto options = std::make_shared<StatusOptions>();
  command.description("Say what is running, what has been found and what is left");
  add_search_option(command, options->search);
  add_variant_option(command, options->variant);
  return [options](const Common& common) {
    write_result(status_text(common, *options));
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
