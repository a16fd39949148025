#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "model/result.h"

// Where workloads run: translates settings into calls of vm/.
namespace culprit::run {

struct RunRequest {
  config::Settings settings;  ///< Its accelerator is never Auto.
  config::Workload workload;
  std::string commit;  ///< Hexadecimal; empty for a ready-made image.
  std::filesystem::path artifact;
  std::string artifact_digest;
  std::filesystem::path scratch;  ///< An empty folder, which the caller removes afterwards.
  std::filesystem::path cache;    ///< Kept between runs and shared by concurrent workers.
  std::filesystem::path log;      ///< The console. On the host it is written only after a failure.
};

/// Lets a profiler watch the timed command of a QEMU guest.
struct RunObserver {
  std::filesystem::path qmp_socket;  ///< QEMU listens here; it must be shorter than 108 bytes.
  /// Called on the thread that reads the console, so they must return quickly. `on_end` follows
  /// every `on_start`, however the run ends.
  std::function<void()> on_start;
  std::function<void()> on_end;
};

/// One run on a fresh machine: prepare (cached), setup, warm-ups, the timed command and check.
/// Trouble with the host is a HostFault in the result. Throws model::InputError for a mistake in
/// the config that only a run can show, such as files that do not fit in the guest's memory.
model::RunResult run_once(const RunRequest& request, const RunObserver& observer = {});

/// Boots the artifact with the workload's files in place, and connects a shell in the guest to
/// standard input and output until it exits or the user types Ctrl-]. QEMU only.
model::RunResult boot_on_terminal(const RunRequest& request);

/// Throws model::InputError, with the fix, for a missing tool, file or program.
void check_machine(const config::Settings& settings);

/// Never Auto: that becomes Kvm only if a trial boot proves that KVM works.
config::Accel choose_accelerator(const config::Machine& machine);

/// What a series of measurements depends on. The accelerator must have been chosen.
model::Facts machine_facts(const config::Settings& settings);
model::Facts workload_facts(const config::Settings& settings, const config::Workload& workload);

/// If so, two commits with the same artifact can still measure differently.
bool workload_sees_commit(const config::Machine& machine);

/// "QEMU x86_64 (TCG, instruction clock), 1 CPU, 1.0 GiB"
std::string describe(const config::Machine& machine);

/// What disturbs timings on this host right now: a sentence each, with the cure.
std::vector<std::string> host_noise_sources();

}  // namespace culprit::run
