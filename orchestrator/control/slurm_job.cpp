#include "control/slurm_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::control {
namespace {

std::chrono::milliseconds longest_run(const config::Settings& settings, const std::string& name) {
  const auto workload = std::ranges::find(settings.workloads, name, &config::Workload::name);
  if (workload == settings.workloads.end()) {
    return {};
  }
  const unsigned commands = workload->repeats + workload->warmups;
  const unsigned stages = commands * (workload->reset.empty() ? 1 : 2) +
                          (workload->prepare.empty() ? 0 : 1) + (workload->setup.empty() ? 0 : 1) +
                          (workload->check.empty() ? 0 : workload->repeats);
  // Installing a kernel and preparing may each take a boot of their own.
  return stages * workload->timeout + 3 * settings.machine.boot_timeout;
}

}  // namespace

std::vector<std::string> job_options(const config::Settings& settings, const probe::Probe& probe,
                                     const SlurmClient& slurm) {
  std::vector<std::string> options{"--nodes=1", "--chdir=/", "--output=/dev/null"};
  const auto build_jobs = settings.build ? settings.build->jobs : std::nullopt;
  if (!probe.request.runs() && build_jobs) {
    options.push_back(fmt::format("--cpus-per-task={}", *build_jobs));
    return options;
  }
  options.emplace_back("--exclusive");
  // sbatch takes only one way of asking for memory.
  if (!slurm.users_option("--mem", "", "SBATCH_MEM_PER_NODE") &&
      !slurm.users_option("--mem-per-cpu", "", "SBATCH_MEM_PER_CPU") &&
      !slurm.users_option("--mem-per-gpu", "", "SBATCH_MEM_PER_GPU")) {
    options.emplace_back("--mem=0");
  }
  return options;
}

std::chrono::minutes job_time(const config::Settings& settings, const probe::Probe& probe) {
  std::chrono::milliseconds total = std::chrono::minutes(10);  // For checkouts and copying.
  for (std::size_t slot = 0; slot < probe.slots(); ++slot) {
    const state::Target& target = probe.target_at(slot);
    const config::Settings used = target.variant == settings.variant
                                      ? settings
                                      : config::parse(settings.text, settings.file, target.variant);
    if (probe.request.runs()) {
      total += longest_run(used, probe.workload_at(slot));
    } else if (used.build) {
      total += used.build->timeout;
    }
  }
  // Slurm takes no limit of more than a year.
  return std::min<std::chrono::minutes>(std::chrono::ceil<std::chrono::minutes>(total),
                                        std::chrono::days(365));
}

std::string job_script(const config::Executor& settings, const std::filesystem::path& program,
                       const std::filesystem::path& folder) {
  // The redirection is the script's, as sbatch would expand any % in the path.
  return fmt::format(
      R"sh(#!/bin/sh
# NFS can hide a new file for a minute.
for _ in $(seq 90); do
  [ -x {program} ] && cd {folder} && break
  sleep 1
done
cd {folder} && mkdir started || exit
exec 2> messages
if TMPDIR=$(mktemp -d {scratch}/culprit.XXXXXX); then
  export TMPDIR
  trap 'chmod -R u+w "$TMPDIR"; rm -rf "$TMPDIR"' EXIT
  # Where Slurm tracks jobs by cgroup, it signals only this shell.
  {program} worker "$PWD" &
  trap 'kill $!; wait; exit 1' TERM
  wait
else
  echo 'Set [executor] scratch_dir to a folder that every node has.' >&2
fi
: > done
)sh",
      fmt::arg("program", vm::shell_quote(program)), fmt::arg("folder", vm::shell_quote(folder)),
      fmt::arg("scratch", settings.scratch_dir.empty() ? R"("${TMPDIR:-/var/tmp}")"
                                                       : vm::shell_quote(settings.scratch_dir)));
}

bool job_is_done(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / "done");
}

std::string job_messages(const std::filesystem::path& folder) {
  constexpr std::size_t longest = 2000;
  const auto file = folder / "messages";
  return std::filesystem::exists(file) ? support::one_line(vm::read_file(file, longest)) : "";
}

}  // namespace culprit::control
