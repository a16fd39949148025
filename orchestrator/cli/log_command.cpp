#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "model/errors.h"
#include "state/logs.h"
#include "state/named_target.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct LogOptions {
  std::string commit;
  std::optional<std::int64_t> probe;
  std::optional<state::SearchId> search;
};

void print_logs(const Common& common, const LogOptions& options) {
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_read(state_folder(common), settings.executor);
  if (options.search) {
    state::chosen_search(state, common.config, options.search, state::all_kinds);
  }
  state::Target target;
  const auto resolve = [&] {
    target.commit =
        state::Source::configured(settings, state.folders())
            .read_or_mirror(state.folders(), [&](const history::Repository& repository) {
              return repository.resolve(options.commit, settings.source.branch);
            });
  };
  target.ready_made =
      state::ready_made_named(state, settings, resolve, options.commit).value_or("");
  const auto logs = state::logs_of(state, target, options.probe, options.search);
  if (logs.empty()) {
    throw model::InputError(fmt::format(
        "{} has not been built or run{}. `culprit report --format csv` lists the commits that have",
        options.commit, options.probe ? fmt::format(" by probe {}", *options.probe) : ""));
  }
  for (const std::string& text : logs) {
    write_result(support::printable(text));
  }
}

}  // namespace

Action define_log(CLI::App& command) {
  const auto options = std::make_shared<LogOptions>();
  command.description("Print a commit's build logs, console logs and workload output");
  command
      .add_option("commit", options->commit,
                  "The commit, or the path or id of a ready-made kernel or image")
      ->required();
  command.add_option("--probe", options->probe, "Only those of this probe")->type_name("ID");
  add_search_option(command, options->search)->description("Only those that this search uses");
  return [options](const Common& common) {
    print_logs(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
