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
  RigRun(const Rig& rig, const Session& session)
      : rig_(rig),
        hooks_(rig.machine.rig),
        session_(session),
        log_(session.folders.log, output_limit),
        watcher_(rig.machine.os) {}

  SessionResult perform() {
    SessionResult result = attempt();
    const bool may_be_stuck =
        result.outcome != Outcome::Completed && result.outcome != Outcome::Failed &&
        result.outcome != Outcome::TransferFailed && result.outcome != Outcome::Skipped;
    if (may_be_stuck) {
      called_.clear();
      // Without a reset, every later build would seem to fail too.
      if (const auto failure = call("power_cycle", hooks_.power_cycle)) {
        result = {.outcome = Outcome::HostFault,
                  .reason = failure->reason + "\nafter " + result.reason};
      }
    }
    log_.finish();
    return result;
  }

 private:
  SessionResult attempt() {
    if (auto failure = call("install", hooks_.install)) {
      return *failure;
    }
    if (auto failure = call("boot", hooks_.boot)) {
      return *failure;
    }
    if (auto failure = call("verify", hooks_.verify)) {
      return *failure;
    }
    return run_session();
  }

  Command command_for(const std::string& hook) const {
    Command command = strict_shell(hook);
    command.folder = session_.folders.work;
    command.env = rig_.env;
    return command;
  }

  /// What one hook saw, such as the last build's panic, says nothing about the next.
  void begin_record(std::string_view hook) {
    watcher_ = ConsoleWatcher(rig_.machine.os);
    log_.append(fmt::format("$ {}\n", hook));
  }

  void record(std::string_view output) {
    log_.append(output);
    watcher_.feed(plain_.feed(output));
  }

  bool panicked() const {
    const auto& seen = watcher_.failure();
    return seen && (seen->symptom.kind == Symptom::Kind::Panic ||
                    seen->symptom.kind == Symptom::Kind::InitDied);
  }

  /// Empty if the hook passes.
  std::optional<SessionResult> call(const std::string& name, const std::string& hook) {
    if (hook.empty()) {
      return std::nullopt;
    }
    const LastingCommand& called = called_.emplace_back(
        command_for(hook), rig_.machine.boot_timeout, session_.folders.scratch / name);
    const std::string output = called.output();
    begin_record(name);
    record(output);
    if (called.exit().ok()) {
      return std::nullopt;
    }
    SessionResult failure = hook_failure(name, called.exit(), output, Outcome::BootFailed);
    if (name == "boot" && failure.if_repeated && called.exit().signal == 0) {
      failure.outcome = panicked() ? Outcome::Panicked : Outcome::BootFailed;
    }
    return failure;
  }

  /// Unless the hook says whose fault it is, the rig is suspected first.
  static SessionResult hook_failure(const std::string& name, const Exit& exit,
                                    std::string_view output, Outcome if_repeated) {
    SessionResult failure{
        .outcome = exit.code == skip_status ? Outcome::Skipped : Outcome::HostFault,
        .reason = fmt::format("the rig's {} hook {}{}", name, describe(exit), last_words(output))};
    // 126 and 127: the shell could not start the hook's own program.
    const bool is_settled = exit.code == rig_fault_status || (exit.code >= 125 && exit.code <= 127);
    failure.if_repeated = is_settled ? std::nullopt : std::optional(if_repeated);
    return failure;
  }

  Descriptor pack_session() const {
    FileTree tree =
        bundle_of(session_, {.machine = rig_.machine, .root = rig_.root, .is_rig = true});
    tree.add_all(tree_of(session_.workload.files, rig_.root));
    write_tar(tree, session_.folders.scratch / "session.tar");
    return Descriptor::open(session_.folders.scratch / "session.tar", O_RDONLY);
  }

  SessionResult run_session() {
    Command command = command_for(hooks_.run.empty() ? R"(sh -c "$CULPRIT_COMMAND")" : hooks_.run);
    // One line under sh, so that any login shell passes it on.
    command.env["CULPRIT_COMMAND"] = fmt::format(
        "sh -c 'rm -rf {0} && cd / && tar xf - && exec sh {0}/rig.sh'", rig_.root.string());
    const Descriptor input = pack_session();
    const Pipe out = Pipe::open();
    const Pipe err = Pipe::open();
    begin_record("run");
    Progress progress(session_.workload.timeout,
                      std::max(rig_.machine.boot_timeout, session_.workload.timeout));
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
    SessionResult result = session_result(progress, exit, complaints.text());
    result.place = std::min(std::max(result.place, progress.place()), session_.followers_run);
    return result;
  }

  SessionResult session_result(const Progress& progress, const std::optional<Exit>& exit,
                               std::string_view complaints) const {
    if (panicked()) {
      return {.outcome = Outcome::Panicked,
              .reason = "the kernel panicked: " + watcher_.failure()->line};
    }
    const bool hook_objects = exit && (exit->code == skip_status || exit->code == rig_fault_status);
    if (const auto archive = progress.results(); archive && !hook_objects) {
      return result_from(read_tar(*archive, results_limit), session_);
    }
    if (!exit) {
      return progress.timed_out();
    }
    if (exit->ok() && progress.stage() == Stage::Boot) {
      throw SetupError(
          "machine.run did not run the workload; it must run $CULPRIT_COMMAND on the machine and "
          "pass on standard input and output, as in: ssh root@board \"$CULPRIT_COMMAND\"");
    }
    // A connection that breaks in mid-run is all that a panic looks like from here.
    return hook_failure("run", *exit, complaints,
                        progress.is_up() ? Outcome::Panicked : Outcome::BootFailed);
  }

  const Rig& rig_;
  const RigHooks& hooks_;
  const Session& session_;
  BoundedLog log_;
  PlainText plain_;
  ConsoleWatcher watcher_;
  std::vector<LastingCommand> called_;  ///< A boot hook may leave a console logger running.
};

}  // namespace

SessionResult run_on_rig(const Rig& rig, const Session& session) {
  return RigRun(rig, session).perform();
}

}  // namespace culprit::vm
