#include "vm/rig/rig.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "vm/host/bounded_text.h"
#include "vm/host/process.h"
#include "vm/image/archives.h"
#include "vm/session/bundle.h"
#include "vm/session/console.h"
#include "vm/session/lasting_command.h"
#include "vm/session/progress.h"

namespace culprit::vm {
namespace {

class RigRun {
 public:
  RigRun(const Rig& rig, const Job& job, const Site& site)
      : rig_(rig), job_(job), site_(site), log_(site.log, output_limit), watcher_(rig.os) {}

  JobResult perform() {
    JobResult result = attempt();
    const bool may_be_stuck = result.ending != Ending::Completed &&
                              result.ending != Ending::Failed && result.ending != Ending::Skipped;
    if (may_be_stuck) {
      hooks_.clear();
      // Without a reset, every later build would seem to fail too.
      if (const auto failure = call("power_cycle", rig_.power_cycle)) {
        result = {.ending = Ending::HostFault,
                  .reason = failure->reason + "\nafter " + result.reason};
      }
    }
    log_.finish();
    return result;
  }

 private:
  JobResult attempt() {
    if (auto failure = call("install", rig_.install)) {
      return *failure;
    }
    if (auto failure = call("boot", rig_.boot)) {
      return *failure;
    }
    if (auto failure = call("verify", rig_.verify)) {
      return *failure;
    }
    return run_session();
  }

  Command command_for(const std::string& hook) const {
    Command command = shell(hook);
    command.folder = site_.folder;
    command.env = rig_.env;
    return command;
  }

  /// What one hook saw, such as the last build's panic, says nothing about the next.
  void begin_record(std::string_view hook) {
    watcher_ = ConsoleWatcher(rig_.os);
    log_.append(fmt::format("$ {}\n", hook));
  }

  void record(std::string_view output) {
    log_.append(output);
    watcher_.feed(plain_.feed(output));
  }

  bool panicked() const {
    return watcher_.distress() && watcher_.distress()->kind == Distress::Kind::Panic;
  }

  /// Empty if the hook passes.
  std::optional<JobResult> call(const std::string& name, const std::string& hook) {
    if (hook.empty()) {
      return std::nullopt;
    }
    const LastingCommand& called =
        hooks_.emplace_back(command_for(hook), rig_.boot_timeout, site_.scratch / name);
    const std::string output = called.output();
    begin_record(name);
    record(output);
    if (called.exit().ok()) {
      return std::nullopt;
    }
    JobResult failure = hook_failure(name, called.exit(), output, Ending::BootFailed);
    if (name == "boot" && failure.if_repeated && called.exit().signal == 0) {
      failure.ending = panicked() ? Ending::Panicked : Ending::BootFailed;
    }
    return failure;
  }

  /// Unless the hook says whose fault it is, the rig is suspected first.
  static JobResult hook_failure(const std::string& name, const Exit& exit, std::string_view output,
                                Ending if_repeated) {
    JobResult failure{
        .ending = exit.code == skip_status ? Ending::Skipped : Ending::HostFault,
        .reason = fmt::format("the rig's {} hook {}{}", name, describe(exit), last_words(output))};
    // 126 and 127: the shell could not start the hook's own program.
    const bool is_settled = exit.code == rig_fault_status || (exit.code >= 125 && exit.code <= 127);
    failure.if_repeated = is_settled ? std::nullopt : std::optional(if_repeated);
    return failure;
  }

  Descriptor pack_job() const {
    FileTree tree = bundle_of(job_, {.root = rig_.root, .os = rig_.os, .is_rig = true});
    tree.add_all(tree_of(job_.files, rig_.root));
    write_tar(tree, site_.scratch / "job.tar");
    return Descriptor::open(site_.scratch / "job.tar", O_RDONLY);
  }

  JobResult run_session() {
    Command command = command_for(rig_.run.empty() ? R"(sh -c "$CULPRIT_COMMAND")" : rig_.run);
    // One line under sh, so that any login shell passes it on.
    command.env["CULPRIT_COMMAND"] = fmt::format(
        "sh -c 'rm -rf {0} && cd / && tar xf - && exec sh {0}/session.sh'", rig_.root.string());
    const Descriptor input = pack_job();
    const Pipe out = Pipe::open();
    const Pipe err = Pipe::open();
    begin_record("run");
    const TimingHooks no_hooks;
    Progress progress(job_, std::max(rig_.boot_timeout, job_.timeout), no_hooks);
    Process hook(command, {input.number(), out.write_end.number(), err.write_end.number()});

    BoundedText complaints(4096);
    const auto read_news = [&] {
      const std::string channel = read_available(out.read_end.number());
      const std::string complaint = read_available(err.read_end.number());
      progress.feed(channel);
      complaints.append(complaint);
      record(complaint);
      return !channel.empty() || !complaint.empty();
    };
    std::optional<Exit> exit;
    while (!exit && !progress.overdue() && !panicked()) {
      std::array<pollfd, 3> watched{{{.fd = hook.exit_descriptor(), .events = POLLIN},
                                     {.fd = out.read_end.number(), .events = POLLIN},
                                     {.fd = err.read_end.number(), .events = POLLIN}}};
      ::poll(watched.data(), watched.size(), 250);
      exit = hook.wait({});
      while (read_news() && exit && !progress.overdue()) {
      }
    }
    return session_result(progress, exit, complaints.text());
  }

  JobResult session_result(const Progress& progress, const std::optional<Exit>& exit,
                           std::string_view complaints) const {
    if (panicked()) {
      return {.ending = Ending::Panicked,
              .reason = "the kernel panicked: " + watcher_.distress()->line};
    }
    const bool hook_objects = exit && (exit->code == skip_status || exit->code == rig_fault_status);
    if (const auto archive = progress.results(); archive && !hook_objects) {
      return result_from(read_tar(*archive, results_limit));
    }
    if (!exit) {
      return progress.timed_out();
    }
    if (exit->ok() && progress.stage().empty()) {
      throw SetupError(
          "machine.run did not run the workload; it must run $CULPRIT_COMMAND on the machine and "
          "pass on standard input and output, as in: ssh root@board \"$CULPRIT_COMMAND\"");
    }
    // A connection that breaks in mid-run is all that a panic looks like from here.
    return hook_failure("run", *exit, complaints,
                        progress.is_up() ? Ending::Panicked : Ending::BootFailed);
  }

  const Rig& rig_;
  const Job& job_;
  const Site& site_;
  BoundedLog log_;
  PlainText plain_;
  ConsoleWatcher watcher_;
  std::vector<LastingCommand> hooks_;  ///< A boot hook may leave a console logger running.
};

}  // namespace

JobResult run_on_rig(const Rig& rig, const Job& job, const Site& site) {
  return RigRun(rig, job, site).perform();
}

}  // namespace culprit::vm
