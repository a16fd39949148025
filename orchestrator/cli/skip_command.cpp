#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "state/overrules.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct OverruleOptions {
  std::vector<std::string> stretches;
  std::string note;
};

void record_overrule(const Common& common, const OverruleOptions& options,
                     state::Overrule verdict) {
  const config::Settings settings = config::load(common.config);
  const std::size_t commits =
      state::overrule(state::State::to_edit(state_folder(common), settings.executor), settings,
                      options.stretches, verdict, options.note);
  write_result(
      fmt::format("{} {}\n", support::count_of(commits, "commit"),
                  verdict == state::Overrule::Skip
                      ? "will be stepped around. `culprit retry` undoes this."
                      : "may be tried again: earlier failures and skips no longer count."));
}

Action define_overrule(CLI::App& command, state::Overrule verdict) {
  const auto options = std::make_shared<OverruleOptions>();
  command.add_option("commits", options->stretches, "COMMIT, or FIRST..LAST with both included")
      ->required();
  command.add_option("--note", options->note, "Why, for the record");
  return [options, verdict](const Common& common) {
    record_overrule(common, *options, verdict);
    return ExitCode::Done;
  };
}

}  // namespace

Action define_skip(CLI::App& command) {
  command.description("Have the search step around commits, also during a run");
  return define_overrule(command, state::Overrule::Skip);
}

Action define_retry(CLI::App& command) {
  command.description("Forget that commits failed or were skipped, also during a run");
  return define_overrule(command, state::Overrule::Retry);
}

}  // namespace culprit::cli
