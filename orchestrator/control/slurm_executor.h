#pragma once

#include <map>
#include <string>

#include "config/settings.h"
#include "control/executor.h"

namespace culprit::control {

/// Workers as Slurm jobs. A job is named after the database and the probe, so a controller that
/// died right after sbatch can still find it. Files in the probe's folder tell of success; the
/// queue only tells of jobs that ended without leaving any.
class SlurmExecutor : public Executor {
 public:
  /// Throws model::InputError if Slurm's programs are missing.
  SlurmExecutor(config::Settings settings, const std::filesystem::path& work_folder,
                const std::string& store_id);

  void start(const probe::Probe& probe, const std::filesystem::path& folder) override;
  bool adopt(const probe::Probe& probe, const std::filesystem::path& folder) override;
  std::vector<Ended> wait(std::chrono::milliseconds patience) override;
  void stop_all() override;

 private:
  using Clock = std::chrono::steady_clock;
  struct Job {
    std::filesystem::path folder;
    Clock::time_point last_alive = Clock::now();
  };

  std::string job_name(db::Id probe) const { return prefix_ + std::to_string(probe); }
  /// Each job's state by its name; nothing if Slurm does not answer.
  std::optional<std::map<std::string, std::string>> queue();
  std::vector<Ended> lost_jobs();

  config::Settings settings_;
  std::string prefix_;
  std::filesystem::path program_;
  std::map<db::Id, Job> jobs_;
  Clock::time_point next_look_;
  std::optional<Clock::time_point> silent_since_;
  std::string complaint_;
};

}  // namespace culprit::control
