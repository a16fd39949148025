#include <fmt/format.h>

#include <map>
#include <memory>

#include "cli/commands.h"
#include "cli/workplace.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct LogOptions {
  std::string commit;
  std::optional<db::Id> probe;
};

std::string log_section(std::string_view title, const std::string& text) {
  return text.empty() ? ""
                      : fmt::format("--- {}\n{}{}", title, text, text.ends_with('\n') ? "" : "\n");
}

std::string log_entry(const run::Lab& lab, std::string_view what, const db::Attempt& attempt,
                      std::int64_t slot) {
  const auto file = lab.folders().log(attempt.probe_id, slot);
  return fmt::format("=== probe {}: {} on {} at {}, {}: {}\n", attempt.probe_id, what, attempt.host,
                     support::format_time(attempt.started_at),
                     support::format_duration(attempt.seconds), attempt.outcome) +
         log_section("reason", attempt.reason) +
         log_section(file.string(), std::filesystem::exists(file) ? vm::read_file(file) : "");
}

void print_logs(const Common& common, const LogOptions& options) {
  const auto lab = open_lab(common, run::Lab::Access::Read);
  const std::string commit =
      lab->repository().resolve(options.commit, lab->settings().source.branch).hex();
  std::map<db::Id, std::string> by_probe;
  for (const db::BuildRow& build : lab->ledger().builds()) {
    if (build.attempt.commit == commit) {
      by_probe[build.attempt.probe_id] +=
          log_entry(*lab, build.clean ? "clean build" : "build", build.attempt, 0);
    }
  }
  for (const db::RunRow& row : lab->store().runs_of_commit(commit)) {
    by_probe[row.attempt.probe_id] += log_entry(*lab, "run", row.attempt, row.slot) +
                                      log_section("standard output", row.out) +
                                      log_section("standard error", row.err);
  }
  std::erase_if(by_probe,
                [&](const auto& entry) { return options.probe && entry.first != *options.probe; });
  if (by_probe.empty()) {
    throw model::InputError(fmt::format(
        "{} has not been built or run{}. `culprit report --format csv` lists the commits that have",
        options.commit, options.probe ? fmt::format(" by probe {}", *options.probe) : ""));
  }
  for (const auto& [probe, text] : by_probe) {
    write_result(support::printable(text));
  }
}

}  // namespace

Action define_log(CLI::App& command) {
  const auto options = std::make_shared<LogOptions>();
  command.description("Print a commit's build logs, console logs and workload output");
  command.add_option("commit", options->commit, "The commit")->required();
  command.add_option("--probe", options->probe, "Only those of this probe")->type_name("ID");
  return [options](const Common& common) {
    print_logs(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
