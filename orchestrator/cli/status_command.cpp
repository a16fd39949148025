#include <fmt/format.h>

#include <ctime>

#include "cli/commands.h"
#include "cli/narrator.h"
#include "cli/workplace.h"
#include "control/importer.h"
#include "nightly/overview.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

std::string describe_activity(const run::Lab& lab, int process) {
  std::string text = fmt::format("Running as process {}.\n", process);
  for (const db::ProbeRow& row : lab.store().pending_probes()) {
    text += fmt::format(
        "  {}, for {}\n", run::describe_order(run::probe_from_row(row).order),
        support::format_duration(static_cast<double>(std::time(nullptr) - row.created_at)));
  }
  return text;
}

std::string describe_search(const LatestSearch& latest, bool running) {
  const model::Report& report = latest.report;
  std::string state = running ? "unfinished" : "unfinished; run the same command to go on";
  if (report.finished) {
    state = "finished";
  }
  std::string text = fmt::format(
      "Search of {} ({}): {}.\nSpent: {} and {}, {}.\n", support::one_line(report.range),
      support::count_of(report.length - 1, "commit"), state,
      support::count_of(report.cost.builds, "build"), support::count_of(report.cost.runs, "run"),
      support::format_duration(report.cost.seconds));
  for (const std::string& line : progress_lines(*latest.lab, *latest.bisection)) {
    text += line + "\n";
  }
  return text;
}

std::string status_text(const Common& common) {
  constexpr auto nothing = "No search has been started here. Start one with `culprit run`.\n";
  const run::Folders folders{.state = state_folder(common)};
  if (!std::filesystem::exists(folders.database())) {
    config::load(common.config);
    return nothing;
  }
  const auto lab = open_lab(common, run::Lab::Access::Read);
  const auto process = run::StateLock::holder(folders.lock());
  const std::string activity = process ? describe_activity(*lab, *process) : "";
  const std::string nights = run::nightly::overview(run::nightly::Journal(lab->store()),
                                                    lab->settings(), process.has_value());
  if (!lab->store().latest_search({run::run_kind, run::nightly_kind})) {
    return activity + (nights.empty() ? nothing : nights);
  }
  return activity + describe_search(read_latest_search(common), process.has_value()) +
         (nights.empty() ? "" : "\n" + nights);
}

}  // namespace

Action define_status(CLI::App& command) {
  command.description("Say what is running, what has been found and what is left");
  return [](const Common& common) {
    write_result(status_text(common));
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
