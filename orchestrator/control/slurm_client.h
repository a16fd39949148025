#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"
#include "vm/host/process.h"

// Slurm's own programs, and what their answers mean.
namespace culprit::control {

/// A job, as squeue lists it.
struct QueuedJob {
  std::string id;
  std::string state;   ///< Empty for a job that Slurm does not know.
  std::string reason;  ///< Why it is pending.

  bool was_cut_short() const;
  bool is_alive() const;
  /// It is pending because of what it asks for, which no waiting changes.
  bool can_never_start() const;
};

/// What sbatch's message, or the reason of a pending job, says of trying again.
enum class Refusal {
  Unreachable,  ///< Slurm is busy or down, and may have taken the job all the same.
  QueueFull,    ///< The user may submit more once other jobs have ended.
  TimeLimit,
  NeverStarts,  ///< Slurm took the job, and would have left it pending for ever.
  Other,
};
Refusal kind_of_refusal(const std::string& said);

class SlurmClient {
 public:
  explicit SlurmClient(config::Executor settings) : settings_(std::move(settings)) {}

  /// The value that the user gives an option of sbatch, in `sbatch_args` or in the environment.
  std::optional<std::string> users_option(std::string_view name, std::string_view short_name,
                                          const char* variable) const;

  /// The user's arguments override `defaults`, but not the name.
  vm::Output submit(const std::string& name, const std::vector<std::string>& defaults,
                    const std::string& script) const;
  void cancel(const std::string& name) const;

  /// The user's jobs by name. Nothing if Slurm does not answer; complaint() then says why.
  std::optional<std::map<std::string, QueuedJob>> queue();
  const std::string& complaint() const { return complaint_; }

  /// The longest time limit that the partition allows; nothing if there is none, or no answer.
  std::optional<std::chrono::minutes> longest_time();

 private:
  vm::Output ask(std::vector<std::string> arguments) const;

  config::Executor settings_;
  std::string complaint_;
  std::optional<std::string> partitions_;  ///< As sinfo listed them.
};

}  // namespace culprit::control
