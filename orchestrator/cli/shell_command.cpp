#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "cli/commands.h"
#include "cli/workplace.h"
#include "model/errors.h"
#include "proof/direct_run.h"

namespace culprit::cli {
namespace {

struct ShellOptions {
  std::string commit;
  std::string variant;
  std::string workload;
};

run::Target shell_target(run::Lab& lab, const ShellOptions& options, const std::string& variant) {
  const config::Settings& settings = lab.settings();
  if (settings.machine.kind != config::MachineKind::Qemu) {
    throw model::InputError(fmt::format(
        "{}: there is no guest to open a shell in. That needs kind = \"qemu\" under [machine]",
        settings.file.string()));
  }
  if (!options.workload.empty()) {
    run::workload_named(settings, options.workload);
  }
  return lab.target_at(lab.repository().resolve(options.commit, settings.source.branch), variant);
}

std::unique_ptr<run::DirectRun> shell_run(run::Lab& lab, const run::Target& target,
                                          const ShellOptions& options) {
  const std::string& first = lab.settings().workloads.front().name;
  return std::make_unique<run::DirectRun>(
      lab, target, options.workload.empty() ? first : options.workload, "shell");
}

void open_shell(const run::RunRequest& request) {
  spdlog::info("booting {:.12}; leave with `exit` or Ctrl-]", request.commit);
  const model::RunResult result = run::boot_on_terminal(request);
  if (const auto* fault = std::get_if<model::HostFault>(&result.outcome)) {
    throw model::HostError(fault->reason);
  }
  if (const auto* failure = std::get_if<model::Failure>(&result.outcome)) {
    throw model::InputError(fmt::format("{:.12} failed ({}): {}\nThe console's log is {}",
                                        request.commit, model::name_of(failure->kind),
                                        failure->reason, request.log.string()));
  }
}

/// Nothing can be built then, but what the search has built can be booted.
void shell_beside_search(const Common& common, const ShellOptions& options) {
  const LatestSearch latest = read_latest_search(common);
  const run::SearchSpec& spec = latest.bisection->spec();
  const std::string& variant = options.variant.empty() ? spec.variant : options.variant;
  const auto run = shell_run(*latest.lab, shell_target(*latest.lab, options, variant), options);
  run::RunRequest request = run->request();
  request.settings.machine.accel =
      spec.accelerator == "kvm" ? config::Accel::Kvm : config::Accel::Tcg;
  spdlog::warn("warning: a search is running, and a busy guest can disturb its timings");
  open_shell(request);
}

void shell_after_building(const Common& common, const ShellOptions& options) {
  auto lab = open_lab(common, run::Lab::Access::Measure, options.variant);
  const run::Target target = shell_target(*lab, options, options.variant);
  lab->take_up("shell", target.commit_hex(), "{}");
  run::Provision build(*lab, {target});
  measure(*lab, build);
  const auto run = shell_run(*lab, target, options);
  lab.reset();  // A shell that is left open must not lock tonight's search out.
  open_shell(run->request());
}

}  // namespace

Action define_shell(CLI::App& command) {
  const auto options = std::make_shared<ShellOptions>();
  command.description("Boot a commit with the workload's files in place, and open a shell in it");
  command.add_option("commit", options->commit, "Built first, if it has not been")->required();
  command
      .add_option("--workload", options->workload,
                  "Whose files the guest gets (default: the first)")
      ->type_name("NAME");
  command.add_option("--variant", options->variant, "Use this [variant.NAME] of the config")
      ->type_name("NAME");
  return [options](const Common& common) {
    if (run::StateLock::holder(run::Folders{.state = state_folder(common)}.lock())) {
      shell_beside_search(common, *options);
    } else {
      shell_after_building(common, *options);
    }
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
