#include "vm/local/host_run.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include "vm/host/bounded_text.h"
#include "vm/host/disk_space.h"
#include "vm/host/files.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/host/text.h"
#include "vm/local/instruction_tool.h"
#include "vm/session/download.h"
#include "vm/session/embedded.h"
#include "vm/session/lasting_command.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

class HostRun {
 public:
  HostRun(const Session& session, const std::vector<unsigned>& cpus)
      : purpose_(session.purpose),
        workload_(session.workload),
        folders_(session.folders),
        cpus_(cpus),
        env_(session.workload.env) {
    env_.merge(variables_named_in(purpose_ == Purpose::Prepare
                                      ? workload_.prepare + ' ' + compiler_variables
                                      : workload_.scripts_of_a_run()));
    for (const auto& [name, percent] : workload_.cpu_shares) {
      const std::size_t all = cpus.empty() ? usable_cpus() : cpus.size();
      env_[name] = std::to_string((all * percent + 99) / 100);
    }
    env_.try_emplace("LC_ALL", "C");
    env_["CULPRIT_SCRATCH"] = folders_.scratch;
    env_["CULPRIT_PRESET"] = folders_.scratch / ".preset";
    env_["CULPRIT_PREPARED"] = session.prepared;
    for (const auto& [name, text] : session.workload.preset_files) {
      write_file(folders_.scratch / ".preset" / name, text, 0755);
    }
    if (session.workload.download) {
      server_ = LoopbackServer::start(*session.workload.download, folders_.scratch);
      env_["CULPRIT_DOWNLOAD_URL"] = server_->url;
    }
  }

  SessionResult perform() {
    const bool passed = purpose_ == Purpose::Prepare ? untimed(Stage::Prepare, workload_.prepare)
                                                     : set_up() && warm_up() && take_samples();
    if (!passed) {
      BoundedLog log(folders_.log, output_limit);
      log.append(result_.notes + result_.out + result_.err);
      log.finish();
    }
    return std::move(result_);
  }

 private:
  Command command_for(const std::string& script) const {
    Command command = strict_shell(script);
    command.folder = folders_.work;
    command.env = env_;
    command.cpus = cpus_;
    command.inherits_all = false;
    return command;
  }

  Output execute(const std::string& script) const {
    return run(command_for(script), {.timeout = workload_.timeout, .limit = output_limit});
  }

  bool untimed(Stage stage, const std::string& script) {
    const Output output = execute(script);
    result_.notes += output.out + output.err;
    return passes(stage, output.exit);
  }

  bool set_up() {
    if (workload_.setup.empty()) {
      return true;
    }
    setup_.emplace(command_for(workload_.setup), workload_.timeout, folders_.scratch / ".setup");
    result_.notes += setup_->output();
    return passes(Stage::Setup, setup_->exit());
  }

  bool reset_if_used() {
    return !std::exchange(is_used_, true) || workload_.reset.empty() ||
           untimed(Stage::Reset, workload_.reset);
  }

  bool warm_up() {
    for (unsigned done = 0; done < workload_.warmups; ++done) {
      if (!reset_if_used()) {
        return false;
      }
      if (const Output output = execute(workload_.command); !output.exit.ok()) {
        result_.notes += output.err;
        return passes(Stage::WarmUp, output.exit);
      }
    }
    return true;
  }

  bool take_samples() {
    for (unsigned done = 0; done < workload_.repeats; ++done) {
      if (done > 0) {
        result_.earlier_samples.push_back(
            {result_.times, std::exchange(result_.out, {}), std::exchange(result_.err, {})});
      }
      if (!reset_if_used() || !timed() || !check()) {
        return false;
      }
    }
    return true;
  }

  bool timed() {
    const bool is_counted = workload_.counts_instructions;
    const fs::path counts = folders_.scratch / ".counts";
    const fs::path times = folders_.scratch / ".times";
    std::string script = is_counted ? counting(workload_.command, counts) : workload_.command;
    if (workload_.counts_memory) {
      // A child of this process would start out with this process's own peak.
      write_file(folders_.scratch / ".timer", helper_programs().at("timer"), 0755);
      script = fmt::format("exec {} {} /bin/sh -ec {}", shell_quote(folders_.scratch / ".timer"),
                           shell_quote(times), shell_quote(script));
    }
    Output output = execute(script);
    result_.out = std::move(output.out);
    result_.err = std::move(output.err);
    if (output.exit.ok()) {
      result_.err += is_counted ? counts_in(counts).lines() : "";
      result_.err += workload_.counts_memory ? peak_memory_line(read_file(times)) : "";
    }
    result_.counters = {{"page faults", static_cast<double>(output.exit.faults)},
                        {"context switches", static_cast<double>(output.exit.context_switches)}};
    result_.times = Times{output.exit.real, output.exit.user, output.exit.sys};
    return passes(Stage::Command, output.exit);
  }

  bool check() {
    if (workload_.check.empty()) {
      return true;
    }
    write_file(env_["CULPRIT_STDOUT"] = folders_.scratch / ".stdout", result_.out);
    write_file(env_["CULPRIT_STDERR"] = folders_.scratch / ".stderr", result_.err);
    return untimed(Stage::Check, workload_.check);
  }

  bool passes(Stage stage, const Exit& exit) {
    if (exit.ok()) {
      return true;
    }
    if (exit.timed_out) {
      result_.outcome = Outcome::Timeout;
      result_.reason = timeout_reason(stage, workload_.timeout);
      return false;
    }
    const int status = exit.signal != 0 ? 128 + exit.signal : exit.code;
    fail_stage(result_, stage, status);
    // As for lack of memory, at a shutdown, or by a cluster's scheduler.
    const bool was_stopped =
        std::ranges::count(std::array{SIGKILL, SIGTERM, SIGHUP, SIGINT}, status - 128) > 0;
    if (result_.outcome == Outcome::Workload && (was_stopped || ran_out_of_disk())) {
      result_.outcome = Outcome::HostFault;
      result_.if_repeated = Outcome::Workload;
    }
    return false;
  }

  bool ran_out_of_disk() const {
    const std::string said = result_.err + result_.notes;
    return disk_is_full(folders_.scratch) || says_disk_is_full(said) ||
           contains_any(said, {"Stale file handle"});
  }

  Purpose purpose_;
  const WorkloadSpec& workload_;
  const SessionFolders& folders_;
  const std::vector<unsigned>& cpus_;
  std::map<std::string, std::string> env_;
  std::optional<LoopbackServer> server_;
  std::optional<LastingCommand> setup_;
  bool is_used_ = false;  ///< The command has run.
  SessionResult result_;
};

}  // namespace

SessionResult run_on_host(const Session& session, const std::vector<unsigned>& cpus) {
  return HostRun(session, cpus).perform();
}

void copy_working_files(const std::vector<GuestFile>& files, const fs::path& folder) {
  fs::create_directories(folder);
  for (const GuestFile& file : files) {
    const fs::path to = file.to.lexically_normal();
    if (to.is_relative() && (to.empty() || *to.begin() != "..")) {
      fs::create_directories((folder / to).parent_path());
      fs::copy(fs::canonical(file.from), folder / to,
               fs::copy_options::recursive | fs::copy_options::copy_symlinks |
                   fs::copy_options::overwrite_existing);
    }
  }
}

}  // namespace culprit::vm
