#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/settings.h"
#include "control/executor.h"
#include "control/slurm_client.h"

namespace culprit::control {

/// Workers as Slurm jobs. A job is named after the database and the probe, so a controller that
/// died right after sbatch can still find it. Files in the probe's folder tell of success; the
/// queue only tells of jobs that wait, or that ended without leaving any.
///
/// A job that Slurm does not take is offered again. Only when no other job is under way, and so no
/// work can be lost, does a lasting refusal make wait() throw.
class SlurmExecutor : public Executor {
 public:
  /// Throws model::InputError if Slurm's programs are missing.
  SlurmExecutor(config::Settings settings, const std::filesystem::path& work_folder,
                const std::string& store_id);

  void start(const probe::Probe& probe, const std::filesystem::path& folder) override;
  bool adopt(const probe::Probe& probe, const std::filesystem::path& folder) override;
  std::vector<Ended> wait(std::chrono::milliseconds patience) override;
  std::string why_waiting(db::Id probe) const override;
  void stop_all() override;

 private:
  using Clock = std::chrono::steady_clock;
  struct Refused {
    Refusal kind = Refusal::Other;
    std::string said;
    Clock::time_point since;
  };
  struct Job {
    probe::Probe probe;
    std::filesystem::path folder;
    Clock::time_point since = Clock::now();
    bool asked_for_time = false;
    QueuedJob listed;  ///< At the last look.
    std::optional<Clock::time_point> gone_since;
    std::optional<Refused> refusal;  ///< Why Slurm does not have it.
  };

  std::string job_name(db::Id probe) const { return prefix_ + std::to_string(probe); }
  void submit(Job& job);
  void note_refusal(Job& job, Refusal kind, const std::string& said);
  bool is_time_to_look() const;
  /// Returns the jobs that ended without a result.
  std::vector<Ended> look_at_queue();
  std::optional<Ended> update(Job& job, const QueuedJob& listed);
  void give_up_if_all_refused() const;

  config::Settings settings_;
  SlurmClient slurm_;
  std::string prefix_;
  std::filesystem::path program_;
  std::map<db::Id, Job> jobs_;
  bool asks_for_time_;  ///< Unless the user does, or Slurm has refused what culprit asked for.
  std::set<state::ProbeRequest::Kind> kinds_taken_;  ///< Of the jobs that sbatch has accepted.
  Clock::time_point last_look_;
  std::optional<Clock::time_point> silent_since_;
};

}  // namespace culprit::control
