#include "control/fault_judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace culprit::control {
namespace {

using state::ProbeRequest;

constexpr int host_faults_to_blame_commit = 2;
constexpr int host_faults_to_give_up = 3;
/// With no good commit for a control, this many that all seem to exhaust the host point to the
/// host.
constexpr std::size_t most_reassigned = 4;
/// A broken stretch costs one control for so many failures, and an outage wastes no more.
constexpr std::size_t streak_before_control = 6;
constexpr std::size_t least_failed_controls = 3;
constexpr std::size_t most_failed_controls = 20;
/// The chance of taking runs that fail now and then for an outage.
constexpr double false_outage = 1e-4;

using Records = std::map<std::string, model::FailureCount>;

/// Of the commits that have passed, up to the last good run.
Records records_of(state::Results& results, const ProbeRequest& work) {
  Records records;
  const auto& runs = results.series(work.targets.front(), work.workload).runs;
  auto end = runs.end();
  while (end != runs.begin() && std::prev(end)->failure) {
    --end;
  }
  for (auto run = runs.begin(); run != end; ++run) {
    if (!run->failure || !results.in_outage(run->attempt, false)) {
      records[run->attempt.commit].add_run(run->failure.has_value());
    }
  }
  std::erase_if(records,
                [](const auto& entry) { return entry.second.failed == entry.second.runs; });
  return records;
}

}  // namespace

void FaultJudge::assign_fault(const probe::Probe& probe, std::size_t slot, probe::Result& result) {
  const std::string name = probe.keys.at(slot) + probe.target_at(slot).commit_hex();
  if (result.attempt.outcome != model::Outcome::HostFault) {
    host_faults_.erase(name);
    return;
  }
  const int faults = ++host_faults_[name];
  if (result.if_repeated && faults >= host_faults_to_blame_commit) {
    result.attempt.outcome = *result.if_repeated;
    reassigned_.insert(name);
  } else if (faults >= host_faults_to_give_up) {
    host_failure_ = "the host keeps failing: " + result.attempt.reason;
  } else {
    pause_ = faults * faults;
  }
}

void FaultJudge::note_stored(const ProbeRequest& work, bool is_control) {
  const std::vector<const db::Attempt*> streak = streak_of(work);
  if (streak.empty()) {
    if (last_failed_ && last_failed_->workload == work.workload) {
      last_failed_.reset();
      reassigned_.clear();
      failed_controls_ = 0;
    }
    return;
  }
  last_failed_ = work;
  failed_controls_ += is_control ? 1 : 0;
  pause_ = std::max(pause_, is_control ? 1 : 0);
  const bool proven = is_control && failed_controls_ >= controls_that_prove_outage(work);
  if (proven || (reassigned_.size() >= most_reassigned && !control_for(work))) {
    const std::string name = describe(work.targets.front());
    host_failure_ =
        fmt::format("every {} fails{}: {}", work.runs() ? "run" : "build",
                    proven ? fmt::format(", also that of {}, which passed before", name) : "",
                    streak.back()->reason);
    session_.state.store().add_outage({!work.runs(), streak.front()->id, streak.back()->id});
    session_.results.refresh();
  }
}

std::vector<const db::Attempt*> FaultJudge::streak_of(const ProbeRequest& work) const {
  state::Results& results = session_.results;
  std::vector<const db::Attempt*> streak;
  const auto take = [&](const db::Attempt& attempt) {
    // Skips count too: a container engine that is down exits with their code.
    if (!results.in_outage(attempt, !work.runs())) {
      streak.insert(streak.begin(), &attempt);
    }
  };
  if (work.runs()) {
    const auto& runs = results.series(work.targets.front(), work.workload).runs;
    for (auto run = runs.rbegin(); run != runs.rend() && run->failure; ++run) {
      take(run->attempt);
    }
    return streak;
  }
  // A reused tree can do without what is down, such as a download, so only clean builds tell.
  for (auto build = results.builds().rbegin();
       build != results.builds().rend() && build->attempt.id > results.last_clean_success();
       ++build) {
    if (build->clean) {
      take(build->attempt);
    }
  }
  return streak;
}

std::size_t FaultJudge::controls_that_prove_outage(const ProbeRequest& work) const {
  model::FailureCount all{.runs = 1};
  for (const auto& [commit, record] :
       work.runs() ? records_of(session_.results, work) : Records()) {
    all.add(record);
  }
  const double needed = all.failed == 0 ? 0 : std::log(false_outage) / std::log(all.rate());
  return std::clamp(static_cast<std::size_t>(std::ceil(needed)), least_failed_controls,
                    most_failed_controls);
}

// Controls take turns, so that one commit that has since gone bad proves no outage.
std::optional<ProbeRequest> FaultJudge::control_for(const ProbeRequest& work) const {
  const state::Target& failing = work.targets.front();
  if (!failing.commit) {
    return std::nullopt;
  }
  const auto streak = streak_of(work);
  const Records records = work.runs() ? records_of(session_.results, work) : Records();
  std::map<std::tuple<std::ptrdiff_t, bool, double, db::Id>, state::Target> ranked;
  for (const model::CommitId& commit : session_.results.commits_tried(failing)) {
    const state::BuildStatus build = session_.results.build_of(failing.at(commit));
    const auto record = records.find(commit.hex());
    const bool good = work.runs() ? record != records.end() && build.builds()
                                  : !build.successes.empty() &&
                                        (commit != failing.commit || failed_controls_ > 0);
    if (good) {
      // One more failure is counted, so that many good runs outweigh a single one.
      const model::FailureCount doubt =
          work.runs() ? model::FailureCount{record->second.failed + 1, record->second.runs + 1}
                      : model::FailureCount{build.failures.size(), 1};
      ranked[{std::ranges::count(streak, commit.hex(), &db::Attempt::commit),
              work.runs() && !session_.state.cache().find(build.artifact), doubt.rate(),
              -build.successes.back()->attempt.id}] = failing.at(commit);
    }
  }
  if (ranked.empty()) {
    return std::nullopt;
  }
  return ProbeRequest{work.runs() ? ProbeRequest::Kind::Run : ProbeRequest::Kind::CleanBuild,
                      {ranked.begin()->second},
                      work.workload,
                      "to see whether a good commit fails too"};
}

std::optional<ProbeRequest> FaultJudge::control_due() const {
  if (!last_failed_ ||
      (failed_controls_ == 0 && streak_of(*last_failed_).size() < streak_before_control)) {
    return std::nullopt;
  }
  return control_for(*last_failed_);
}

std::optional<ProbeRequest> FaultJudge::control_before(const ProbeRequest& request) const {
  if (request.runs()) {
    return std::nullopt;
  }
  const state::BuildStatus build = session_.results.build_of(request.targets.front());
  const bool controlled =
      build.failures.empty() || build.failures.front()->id < session_.results.last_clean_success();
  return controlled ? std::nullopt : control_for(request);
}

}  // namespace culprit::control
