#include "vm/local/host.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>
#include <utility>

#include "vm/host/bounded_text.h"
#include "vm/host/disk_space.h"
#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/host/text.h"
#include "vm/session/download.h"
#include "vm/session/lasting_command.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

class HostRun {
 public:
  HostRun(const Job& job, const Site& site, const std::vector<unsigned>& cpus)
      : job_(job), site_(site), cpus_(cpus), env_(job.env) {
    env_.try_emplace("LC_ALL", "C");
    env_["CULPRIT_SCRATCH"] = site.scratch;
    env_["CULPRIT_PRESET"] = site.scratch / ".preset";
    env_["CULPRIT_PREPARED"] = job.prepared;
    for (const auto& [name, text] : job.preset_files) {
      write_file(site.scratch / ".preset" / name, text, 0755);
    }
    if (job.download) {
      server_ = LoopbackServer::start(*job.download, site.scratch);
      env_["CULPRIT_DOWNLOAD_URL"] = server_->url;
    }
  }

  JobResult perform() {
    const bool passed = job_.purpose == Purpose::Prepare
                            ? untimed("prepare", job_.prepare)
                            : set_up() && warm_up() && timed() && check();
    if (!passed) {
      BoundedLog log(site_.log, output_limit);
      log.append(result_.notes + result_.out + result_.err);
      log.finish();
    }
    return std::move(result_);
  }

 private:
  Command command_for(const std::string& script) const {
    Command command = shell(script);
    command.folder = site_.folder;
    command.env = env_;
    command.cpus = cpus_;
    return command;
  }

  Output execute(const std::string& script) const {
    return run(command_for(script), {.timeout = job_.timeout, .limit = output_limit});
  }

  bool untimed(std::string_view stage, const std::string& script) {
    const Output output = execute(script);
    result_.notes += output.out + output.err;
    return passes(stage, output.exit);
  }

  bool set_up() {
    if (job_.setup.empty()) {
      return true;
    }
    setup_.emplace(command_for(job_.setup), job_.timeout, site_.scratch / ".setup");
    result_.notes += setup_->output();
    return passes("setup", setup_->exit());
  }

  bool warm_up() {
    for (unsigned done = 0; done < job_.warmups; ++done) {
      if (const Output output = execute(job_.command); !output.exit.ok()) {
        result_.notes += output.err;
        return passes("warm-up", output.exit);
      }
    }
    return true;
  }

  bool timed() {
    Output output = execute(job_.command);
    result_.out = std::move(output.out);
    result_.err = std::move(output.err);
    result_.times = Times{output.exit.real, output.exit.user, output.exit.sys};
    return passes("command", output.exit);
  }

  bool check() {
    if (job_.check.empty()) {
      return true;
    }
    write_file(env_["CULPRIT_STDOUT"] = site_.scratch / ".stdout", result_.out);
    write_file(env_["CULPRIT_STDERR"] = site_.scratch / ".stderr", result_.err);
    return untimed("check", job_.check);
  }

  bool passes(std::string_view stage, const Exit& exit) {
    if (exit.ok()) {
      return true;
    }
    if (exit.timed_out) {
      result_.ending = Ending::TimedOut;
      result_.reason = timeout_reason(stage, job_.timeout);
      return false;
    }
    const int status = exit.signal != 0 ? 128 + exit.signal : exit.code;
    fail_stage(result_, stage, status);
    // As for lack of memory, at a shutdown, or by a cluster's scheduler.
    const bool was_stopped =
        std::ranges::count(std::array{SIGKILL, SIGTERM, SIGHUP, SIGINT}, status - 128) > 0;
    if (result_.ending == Ending::Failed && (was_stopped || ran_out_of_disk())) {
      result_.ending = Ending::HostFault;
      result_.if_repeated = Ending::Failed;
    }
    return false;
  }

  bool ran_out_of_disk() const {
    const std::string said = result_.err + result_.notes;
    return disk_is_full(site_.scratch) || says_disk_is_full(said) ||
           contains_any(said, {"Stale file handle"});
  }

  const Job& job_;
  const Site& site_;
  const std::vector<unsigned>& cpus_;
  std::map<std::string, std::string> env_;
  std::optional<LoopbackServer> server_;
  std::optional<LastingCommand> setup_;
  JobResult result_;
};

}  // namespace

JobResult run_on_host(const Job& job, const Site& site, const std::vector<unsigned>& cpus) {
  return HostRun(job, site, cpus).perform();
}

void copy_working_files(const std::vector<Placement>& files, const fs::path& folder) {
  fs::create_directories(folder);
  for (const Placement& file : files) {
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
