#include <spdlog/spdlog.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/wiring.h"
#include "proof/direct_run.h"
#include "state/named_target.h"

namespace culprit::cli {
namespace {

struct ShellOptions {
  std::string commit;
  std::string variant;
  std::string workload;
  std::optional<state::SearchId> search;
};

std::string shell_workload(const state::Project& project, const ShellOptions& options) {
  return options.workload.empty()
             ? project.settings().workloads.front().name
             : state::workloads_named(project.settings(), {options.workload}).front();
}

state::Target shell_target(const state::State& state, const state::Project& project,
                           const ShellOptions& options, const std::string& variant) {
  const config::Settings& settings = project.settings();
  machine::machine_for(settings)->check_shell();
  shell_workload(project, options);
  return state::target_named(state, project, options.commit, variant);
}

void open_shell(const proof::DirectRun& run) {
  spdlog::info("booting {}; leave with `exit` or Ctrl-]", run.name());
  run.require_completed(run.machine().shell(run.request()));
}

/// Nothing can be built then, but what the search has built can be booted.
void shell_beside_search(const Common& common, const ShellOptions& options) {
  const ReadOnly reading(common);
  const bisect::OpenedSearch search = reading.open(state::chosen_search(
      reading.state, common.config, options.search, bisect::searches_of_ranges));
  const auto project = state::Project::to_read(search.settings(), search.source());
  state::RecordedKeys keys(reading.state.store(), search.row().id);
  proof::DirectRun run(
      reading.state, project, state::Results(reading.state.store(), project, keys),
      shell_target(reading.state, project, options,
                   options.variant.empty() ? search.spec().variant : options.variant),
      shell_workload(project, options), "shell");
  run.use_accelerator(search.spec().accelerator);
  spdlog::warn("warning: a search is running, and a busy guest can disturb its timings");
  open_shell(run);
}

std::unique_ptr<proof::DirectRun> build_for_shell(state::Session& session,
                                                  const ShellOptions& options) {
  const state::Target target =
      shell_target(session.state, session.project, options, session.project.settings().variant);
  proof::EnsureBuilt build(session, {target});
  Progress(session).drive()(build, {});
  return std::make_unique<proof::DirectRun>(session.state, session.project, session.results, target,
                                            shell_workload(session.project, options), "shell");
}

/// The state is unlocked on return: a shell that is left open must not lock tonight's search out.
std::unique_ptr<proof::DirectRun> prepare_shell(const Common& common, const ShellOptions& options) {
  if (options.search) {
    Remeasuring again(common, options.search);
    return build_for_shell(again.session, options);
  }
  const config::Settings settings = config::load(common.config, options.variant);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  state::Session session(state, settings, state::Source::fetched(settings, state.folders()));
  return build_for_shell(session, options);
}

}  // namespace

Action define_shell(CLI::App& command) {
  const auto options = std::make_shared<ShellOptions>();
  command.description("Boot a commit with the workload's files in place, and open a shell in it");
  command
      .add_option("commit", options->commit,
                  "Built first, if it has not been; or a ready-made kernel or image")
      ->required();
  command
      .add_option("--workload", options->workload,
                  "Whose files the guest gets (default: the first)")
      ->type_name("NAME");
  add_variant_option(command, options->variant);
  add_search_option(command, options->search)
      ->description("Build and boot as this search did")
      ->excludes("--variant");
  return [options](const Common& common) {
    if (state::StateLock::holder(state::Folders{.state = state_folder(common)}.lock())) {
      shell_beside_search(common, *options);
    } else {
      open_shell(*prepare_shell(common, *options));
    }
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
