#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "machine/profile.h"
#include "model/result.h"
#include "vm/session/session.h"

// Where workloads run. Each kind of machine has a folder here, and a case in machine_for().
namespace culprit::machine {

struct RunRequest {
  config::Workload workload;
  std::string commit;  ///< Hexadecimal; empty for a ready-made image.
  std::filesystem::path artifact;
  std::string artifact_digest;
  std::string tools;              ///< The digest of all else that `prepare` depends on.
  std::filesystem::path scratch;  ///< An empty folder, which the caller removes afterwards.
  std::filesystem::path cache;    ///< Kept between runs and shared by concurrent workers.
  std::filesystem::path log;      ///< The console. On the host it is written only after a failure.
  /// With machine.share_boots: all the other workloads, and how many of them are to run.
  std::vector<config::Workload> followers;
  std::size_t followers_run = 0;
  std::string profiled_metric;  ///< What a profile is to be about; may be empty.

  /// For commands that may know what they measure.
  std::map<std::string, std::string> build_variables() const {
    return {{"CULPRIT_COMMIT", commit}, {"CULPRIT_OUT", artifact}};
  }
};

/// The fact that stands for all the workloads that share a boot.
inline constexpr auto shared_boot_fact = "workloads in the boot";

/// What a run must have to itself.
struct Lease {
  std::vector<std::string> resources;  ///< Such as "cpu3", in the order in which to take them.
  bool whole_host = false;
};

class Machine {
 public:
  /// `settings` must outlive it. Only check() and choose_accelerator() take Accel::Auto.
  explicit Machine(const config::Settings& settings) : settings_(settings) {}
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// Throws model::InputError, with the fix, for a missing tool, file or program.
  void check() const;
  /// Throws model::InputError if a ready-made artifact is of no use here.
  virtual void check_artifact(const std::filesystem::path& /*folder*/) const {}
  /// Never Auto: that becomes Kvm only if a trial boot proves that KVM works.
  virtual config::Accel choose_accelerator() const { return config::Accel::Tcg; }
  /// For config::Lab::identity; only after check().
  virtual model::Facts identify() const { return {}; }
  /// Undoes all that runs, also those of a culprit that was killed, have done to the machine.
  virtual void give_back() const {}

  /// All of the machine, and all of a workload, that a series of measurements depends on.
  model::Facts facts() const;
  model::Facts workload_facts(const config::Workload& workload) const;
  /// If so, two commits with the same artifact can still measure differently.
  virtual bool workload_sees_commit() const = 0;

  /// "QEMU x86_64 (TCG, instruction clock), 1 CPU, 1.0 GiB"
  virtual std::string description() const = 0;
  /// What would disturb its timings right now: a sentence each, with the cure.
  virtual std::vector<std::string> noise_sources() const = 0;
  virtual Lease lease() const = 0;

  /// One run from a fresh start: prepare (cached), setup, warm-ups, the timed command and check.
  /// Trouble with the host is a HostFault in the result. Throws model::InputError for a mistake in
  /// the config that only a run can show, such as files that do not fit in the guest's memory.
  model::RunResult run(const RunRequest& request) const;
  /// The same for the workload and each follower that is to run, in one boot. Those after one that
  /// fails have its failure. A fault of the host is the only result.
  std::vector<model::RunResult> run_all(RunRequest request) const;

  /// Throws model::InputError unless the machine has a console.
  void check_shell() const;
  /// Boots the artifact with the workload's files in place, and connects a shell there to standard
  /// input and output until it exits or the user types Ctrl-].
  model::RunResult shell(const RunRequest& request) const;

  /// Throws model::InputError, with the fix, unless its runs can be profiled.
  virtual void check_profiler() const;
  /// A run whose timed command is sampled into `profile`.
  virtual model::RunResult profile(const RunRequest& request, Profile& profile) const;
  virtual bool can_count() const { return false; }
  /// How many plain runs take as long as one by count() or, without that, by profile(). Nothing if
  /// no profile would say anything about the code in this artifact.
  virtual std::optional<double> cost_of_profile(const std::filesystem::path& /*artifact*/) const {
    return std::nullopt;
  }
  /// A run whose timed command's instructions are counted into `calls`. Only if can_count().
  virtual model::RunResult count(const RunRequest& request, CallTree& calls) const;

 protected:
  const config::Settings& settings() const { return settings_; }
  const config::Machine& spec() const { return settings_.machine; }
  /// If not, the tools and the host are a cluster's business.
  bool runs_here() const { return settings_.executor.kind == config::ExecutorKind::Local; }

  model::RunResult run_for(vm::Purpose purpose, const RunRequest& request,
                           const std::function<void(const vm::SessionResult&)>& inspect = {}) const;

  // For machines that run on the host's CPUs.
  model::Facts host_facts() const;
  Lease host_lease() const;
  std::string pin_description() const;

 private:
  /// Throws vm::SetupError.
  virtual void check_setup() const = 0;
  /// Those with an empty value are dropped, so that a new setting starts no new series.
  virtual model::Facts own_facts() const = 0;
  /// What counts a workload's instructions, as a fact. Throws model::InputError if nothing can.
  virtual std::string instruction_counter() const;
  virtual bool has_console() const { return false; }
  /// Whether the workload's scripts run on the host, and not only its `prepare`.
  virtual bool runs_scripts_on_host() const { return false; }
  /// Whether the workload's `programs` may be this host's, and its `prepare` may run here.
  virtual bool may_use_host_programs() const = 0;
  /// Whether the speed of the folder that a run is given can show in its figures.
  virtual bool measures_scratch(const config::Workload& /*workload*/) const { return false; }
  /// Sees to `prepare`, then carries out the session. May throw vm::SetupError.
  virtual vm::SessionResult perform(const RunRequest& request, vm::Session session) const = 0;

  model::Facts facts_of_shell(const config::Workload& workload) const;

  const config::Settings& settings_;
};

/// Whether a profile of the workload depends on which of its metrics it is about.
bool profiles_by_metric(const config::Workload& workload);

std::unique_ptr<Machine> machine_for(const config::Settings& settings);

}  // namespace culprit::machine
