#include "control/slurm_executor.h"

#include <fmt/format.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "control/slurm_job.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::control {
namespace {

constexpr auto shortest_rest = std::chrono::seconds(2);
constexpr auto longest_rest = std::chrono::seconds(60);
/// NFS can hide a new file for a minute.
constexpr auto file_delay = std::chrono::seconds(90);
constexpr auto longest_silence = std::chrono::minutes(30);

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

}  // namespace

SlurmExecutor::SlurmExecutor(config::Settings settings, const std::filesystem::path& work_folder,
                             const std::string& store_id)
    : settings_(std::move(settings)),
      slurm_(settings_.executor),
      prefix_("culprit-" + store_id + "-"),
      asks_for_time_(!slurm_.users_option("--time", "-t", "SBATCH_TIMELIMIT")) {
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
  if (jobs_.empty()) {
    last_look_ = Clock::now();
  }
  submit(jobs_[probe.id] = {.probe = probe, .folder = folder});
}

void SlurmExecutor::submit(Job& job) {
  std::vector<std::string> options = job_options(settings_, job.probe, slurm_);
  if (asks_for_time_) {
    const auto wanted = job_time(settings_, job.probe);
    const auto limit = std::min(wanted, slurm_.longest_time().value_or(wanted));
    options.push_back(fmt::format("--time={}", limit.count()));
    job.asked_for_time = true;
  }
  const vm::Output answer = slurm_.submit(job_name(job.probe.id), options,
                                          job_script(settings_.executor, program_, job.folder));
  if (answer.exit.ok()) {
    job.refusal.reset();
    kinds_taken_.insert(job.probe.request.kind);
    return;
  }
  const std::string said =
      "sbatch " + vm::describe(answer.exit) + ": " + support::one_line(answer.err);
  note_refusal(job, answer.exit.timed_out ? Refusal::Unreachable : kind_of_refusal(said), said);
}

void SlurmExecutor::note_refusal(Job& job, Refusal kind, const std::string& said) {
  if (kind == Refusal::TimeLimit && job.asked_for_time) {
    // An account or a QOS may allow less time than the partition does.
    spdlog::warn(
        "Slurm does not allow the time that the config's timeouts need ({}), so its "
        "default limit applies. Set another with --time in `sbatch_args`",
        said);
    asks_for_time_ = false;
    job.asked_for_time = false;
    submit(job);
    return;
  }
  const bool same = job.refusal && job.refusal->kind == kind;
  job.refusal = {kind, said, same ? job.refusal->since : Clock::now()};
}

bool SlurmExecutor::adopt(const probe::Probe& probe, const std::filesystem::path& folder) {
  auto queue = slurm_.queue();
  if (!queue) {
    throw model::HostError("cannot ask Slurm about earlier jobs: " + slurm_.complaint());
  }
  const QueuedJob& listed = (*queue)[job_name(probe.id)];
  if (listed.is_alive()) {
    jobs_[probe.id] = {.probe = probe, .folder = folder, .listed = listed};
  }
  return listed.is_alive();
}

std::optional<Executor::Ended> SlurmExecutor::update(Job& job, const QueuedJob& listed) {
  const std::string name = job_name(job.probe.id);
  // Slurm gives some of these reasons for a moment while it starts up.
  const bool is_stuck = listed.can_never_start() && job.listed.reason == listed.reason;
  job.listed = listed;
  if (is_stuck) {
    slurm_.cancel(name);
    job.listed = {};
    const bool too_long =
        kind_of_refusal(listed.reason) == Refusal::TimeLimit && job.asked_for_time;
    note_refusal(job, too_long ? Refusal::TimeLimit : Refusal::NeverStarts,
                 "it can never start: " + listed.reason);
    return std::nullopt;
  }
  // A job on a dead node can stay COMPLETING for ever.
  if (listed.is_alive() && listed.state != "COMPLETING") {
    job.refusal.reset();  // sbatch can time out after Slurm has taken the job.
    job.gone_since.reset();
    return std::nullopt;
  }
  if (job.refusal) {
    if (job.refusal->kind != Refusal::NeverStarts) {
      submit(job);
    }
    return std::nullopt;
  }
  job.gone_since = job.gone_since.value_or(Clock::now());
  if (!listed.was_cut_short() && Clock::now() - *job.gone_since < file_delay) {
    return std::nullopt;
  }
  const char* cure = listed.state == "TIMEOUT" ? "Give it more --time in `sbatch_args`. " : "";
  return Ended{job.probe.id, fmt::format("Slurm job {} ended as {} without a result. {}{}", name,
                                         listed.state.empty() ? "unknown" : listed.state, cure,
                                         job_messages(job.folder))};
}

/// Slurm's manual asks programs to poll little, and a job that has long been there is in no hurry.
bool SlurmExecutor::is_time_to_look() const {
  Clock::duration rest = longest_rest;
  for (const auto& [id, job] : jobs_) {
    rest = std::min(rest, (Clock::now() - job.since) / 3);
  }
  return Clock::now() - last_look_ >= std::max<Clock::duration>(rest, shortest_rest);
}

std::vector<Executor::Ended> SlurmExecutor::look_at_queue() {
  auto queue = slurm_.queue();
  last_look_ = Clock::now();
  if (!queue) {
    // Jobs outlive a restart of Slurm's controller.
    silent_since_ = silent_since_.value_or(last_look_);
    if (last_look_ - *silent_since_ > longest_silence) {
      throw model::HostError("Slurm has stopped answering: " + slurm_.complaint());
    }
    return {};
  }
  silent_since_.reset();
  std::vector<Ended> lost;
  for (auto& [id, job] : jobs_) {
    if (auto ended = update(job, (*queue)[job_name(id)])) {
      lost.push_back(std::move(*ended));
    }
  }
  if (lost.empty()) {
    give_up_if_all_refused();
  }
  return lost;
}

void SlurmExecutor::give_up_if_all_refused() const {
  if (std::ranges::any_of(jobs_, [](const auto& entry) { return !entry.second.refusal; })) {
    return;
  }
  for (const auto& [id, job] : jobs_) {
    const Refused& refusal = job.refusal.value();
    // What Slurm took before is no mistake in the config, whatever it says now.
    const bool may_pass =
        refusal.kind == Refusal::Unreachable ||
        (refusal.kind == Refusal::Other && kinds_taken_.contains(job.probe.request.kind));
    if (may_pass && Clock::now() - refusal.since > longest_silence) {
      throw model::HostError("Slurm takes no jobs: " + refusal.said);
    }
    if (!may_pass && refusal.kind != Refusal::QueueFull) {
      throw model::InputError(fmt::format(
          "Slurm refused a job ({}). Check `partition` and `sbatch_args` under [executor] in {}",
          refusal.said, settings_.file.string()));
    }
  }
}

std::vector<Executor::Ended> SlurmExecutor::wait(std::chrono::milliseconds patience) {
  ::poll(nullptr, 0, static_cast<int>(patience.count()));
  std::vector<Ended> ended;
  for (const auto& [id, job] : jobs_) {
    if (job_is_done(job.folder)) {
      ended.push_back({id, fmt::format("Slurm job {} was cut short. {}", job_name(id),
                                       job_messages(job.folder))});
    }
  }
  if (ended.empty() && is_time_to_look()) {
    ended = look_at_queue();
  }
  for (const Ended& one : ended) {
    jobs_.erase(one.probe);
  }
  return ended;
}

std::string SlurmExecutor::why_waiting(db::Id probe) const {
  const auto found = jobs_.find(probe);
  if (found == jobs_.end()) {
    return "";
  }
  const Job& job = found->second;
  if (silent_since_) {
    return fmt::format("Slurm does not answer ({})", slurm_.complaint());
  }
  if (job.refusal) {
    return fmt::format("Slurm has not taken the job ({})", job.refusal->said);
  }
  // There is no reason until the scheduler has first looked at the job.
  if (job.listed.state == "PENDING" && job.listed.reason != "None") {
    return fmt::format("Slurm job {} is pending ({})", job.listed.id,
                       support::one_line(job.listed.reason));
  }
  const bool is_paused = job.listed.state == "SUSPENDED" || job.listed.state == "STOPPED";
  return is_paused ? fmt::format("Slurm job {} is suspended", job.listed.id) : "";
}

void SlurmExecutor::stop_all() {
  for (const auto& [id, job] : jobs_) {
    slurm_.cancel(job_name(id));
  }
  // The next controller must not find a dying job still at work in a builder's tree.
  for (const auto deadline = Clock::now() + file_delay;
       !jobs_.empty() && Clock::now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    auto queue = slurm_.queue().value_or(std::map<std::string, QueuedJob>());
    std::erase_if(jobs_, [&](const auto& job) { return !queue[job_name(job.first)].is_alive(); });
  }
  jobs_.clear();
}

}  // namespace culprit::control
