#include "control/slurm_executor.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <thread>

#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::control {
namespace {

constexpr auto between_looks = std::chrono::seconds(5);
/// NFS can hide a new file for a minute.
constexpr auto file_delay = std::chrono::seconds(90);
constexpr auto longest_silence = std::chrono::minutes(30);
constexpr auto done_file = "done";
constexpr auto messages_file = "messages";

bool was_cut_short(const std::string& state) {
  constexpr std::array states{"BOOT_FAIL", "CANCELLED",     "DEADLINE",  "FAILED",
                              "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::find(states, state) != states.end();
}

bool is_alive(const std::string& state) {
  return !state.empty() && state != "COMPLETED" && !was_cut_short(state);
}

vm::Output ask_slurm(std::vector<std::string> arguments, const std::string& input = {}) {
  // A user's defaults for these would hide jobs.
  return vm::run({.arguments = std::move(arguments),
                  .unset_env = {"SQUEUE_PARTITION", "SQUEUE_ACCOUNT", "SQUEUE_NAMES", "SQUEUE_QOS",
                                "SBATCH_WAIT", "SBATCH_ARRAY_INX"}},
                 {.input = input, .timeout = std::chrono::minutes(5)});
}

/// Nodes need not have culprit installed, and all run the very version that the controller does.
std::filesystem::path share_program(const std::filesystem::path& work_folder) {
  const std::string bytes = vm::read_file(own_program());
  auto copy = work_folder / "programs" / support::digest_of_bytes(bytes) / "culprit";
  if (!std::filesystem::exists(copy)) {
    vm::publish_file(copy, bytes);
  }
  std::filesystem::permissions(copy, std::filesystem::perms::owner_exec,
                               std::filesystem::perm_options::add);
  return copy;
}

std::string messages_in(const std::filesystem::path& folder) {
  constexpr std::size_t longest = 2000;
  const auto file = folder / messages_file;
  return std::filesystem::exists(file) ? support::one_line(vm::read_file(file, longest)) : "";
}

}  // namespace

SlurmExecutor::SlurmExecutor(config::Settings settings, const std::filesystem::path& work_folder,
                             const std::string& store_id)
    : settings_(std::move(settings)), prefix_("culprit-" + store_id + "-") {
  for (const std::string name : {"sbatch", "squeue", "scancel"}) {
    if (!vm::find_program(name)) {
      throw model::InputError(
          fmt::format("{}: [executor] kind = \"slurm\" needs {}, which is not on PATH. Install "
                      "slurm-client, or "
                      "run culprit on a login node",
                      settings_.file.string(), name));
    }
  }
  program_ = share_program(work_folder);
}

void SlurmExecutor::start(const probe::Probe& probe, const std::filesystem::path& folder) {
  std::vector<std::string> arguments{"sbatch",       "--job-name=" + job_name(probe.id),
                                     "--no-requeue", "--nodes=1",
                                     "--chdir=/",    "--output=/dev/null"};
  const auto build_jobs = settings_.build ? settings_.build->jobs : std::nullopt;
  if (!probe.request.runs() && build_jobs) {
    arguments.push_back(fmt::format("--cpus-per-task={}", *build_jobs));
  } else {
    arguments.insert(arguments.end(), {"--exclusive", "--mem=0"});
  }
  const config::Executor& executor = settings_.executor;
  if (!executor.partition.empty()) {
    arguments.push_back("--partition=" + executor.partition);
  }
  arguments.insert(arguments.end(), executor.sbatch_args.begin(), executor.sbatch_args.end());
  // The redirection is the script's, as sbatch would expand any % in the path.
  const vm::Output submitted = ask_slurm(
      arguments,
      fmt::format("#!/bin/sh\ncd {} || exit\n{} worker \"$PWD\" 2> {}\n: > {}\n",
                  vm::shell_quote(folder), vm::shell_quote(program_), messages_file, done_file));
  if (submitted.exit.ok()) {
    jobs_[probe.id] = {folder};
    return;
  }
  const std::string said = support::one_line(submitted.err);
  if (submitted.exit.timed_out || !queue()) {
    throw model::HostError("cannot reach Slurm: " + said);
  }
  throw model::InputError(fmt::format(
      "Slurm refused a job: {}. Check `partition` and `sbatch_args` under [executor] in {}", said,
      settings_.file.string()));
}

std::optional<std::map<std::string, std::string>> SlurmExecutor::queue() {
  const vm::Output listed =
      ask_slurm({"squeue", "--me", "--all", "--states=all", "--noheader", "--format=%T %j"});
  if (!listed.exit.ok()) {
    complaint_ = support::one_line(listed.err);
    return std::nullopt;
  }
  std::map<std::string, std::string> states;
  std::istringstream lines(listed.out);
  for (std::string state, name; lines >> state && std::getline(lines >> std::ws, name);) {
    if (!is_alive(states[name])) {
      states[name] = state;
    }
  }
  return states;
}

bool SlurmExecutor::adopt(const probe::Probe& probe, const std::filesystem::path& folder) {
  auto states = queue();
  if (!states) {
    throw model::HostError("cannot ask Slurm about earlier jobs: " + complaint_);
  }
  const bool alive = is_alive((*states)[job_name(probe.id)]);
  if (alive) {
    jobs_[probe.id] = {folder};
  }
  return alive;
}

std::vector<Executor::Ended> SlurmExecutor::lost_jobs() {
  auto states = queue();
  const auto now = Clock::now();
  next_look_ = now + between_looks;
  if (!states) {
    // Jobs outlive a restart of Slurm's controller.
    silent_since_ = silent_since_.value_or(now);
    if (now - *silent_since_ > longest_silence) {
      throw model::HostError("Slurm has stopped answering: " + complaint_);
    }
    return {};
  }
  silent_since_.reset();
  std::vector<Ended> lost;
  for (auto& [id, job] : jobs_) {
    const std::string& state = (*states)[job_name(id)];
    // A job on a dead node can stay COMPLETING for ever.
    if (is_alive(state) && state != "COMPLETING") {
      job.last_alive = now;
    } else if (was_cut_short(state) || now - job.last_alive > file_delay) {
      lost.push_back({id, fmt::format("Slurm job {} ended as {} without a result. {}", job_name(id),
                                      state.empty() ? "unknown" : state, messages_in(job.folder))});
    }
  }
  return lost;
}

std::vector<Executor::Ended> SlurmExecutor::wait(std::chrono::milliseconds patience) {
  ::poll(nullptr, 0, static_cast<int>(patience.count()));
  std::vector<Ended> ended;
  for (const auto& [id, job] : jobs_) {
    if (std::filesystem::exists(job.folder / done_file)) {
      ended.push_back({id, fmt::format("Slurm job {} was cut short. {}", job_name(id),
                                       messages_in(job.folder))});
    }
  }
  if (ended.empty() && Clock::now() >= next_look_) {
    ended = lost_jobs();
  }
  for (const Ended& one : ended) {
    jobs_.erase(one.probe);
  }
  return ended;
}

void SlurmExecutor::stop_all() {
  for (const auto& [id, job] : jobs_) {
    ask_slurm({"scancel", "--name=" + job_name(id)});
  }
  // The next controller must not find a dying job still at work in a builder's tree.
  for (const auto deadline = Clock::now() + file_delay;
       !jobs_.empty() && Clock::now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    auto states = queue().value_or(std::map<std::string, std::string>());
    std::erase_if(jobs_, [&](const auto& job) { return !is_alive(states[job_name(job.first)]); });
  }
  jobs_.clear();
}

}  // namespace culprit::control
