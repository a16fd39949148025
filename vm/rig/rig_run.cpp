#include "vm/rig/rig_run.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "vm/image/archives.h"
#include "vm/session/bundle.h"

namespace culprit::vm {
namespace {

/// Unless the hook says whose fault it is, the rig is suspected first.
SessionResult hook_failure(const std::string& name, const Exit& exit, std::string_view output,
                           Outcome if_repeated) {
  SessionResult failure{
      .outcome = exit.code == skip_status ? Outcome::Skipped : Outcome::HostFault,
      .reason = fmt::format("the rig's {} hook {}{}", name, describe(exit), last_words(output))};
  // 126 and 127: the shell could not start the hook's own program.
  const bool is_settled = exit.code == rig_fault_status || (exit.code >= 125 && exit.code <= 127);
  failure.if_repeated = is_settled ? std::nullopt : std::optional(if_repeated);
  return failure;
}

}  // namespace

RigRun::RigRun(const Rig& rig, const Session& session)
    : rig_(rig),
      session_(session),
      log_(session.folders.log, output_limit),
      watcher_(rig.machine.os) {
  if (!rig.machine.rig.console.empty()) {
    // A file, since a pipe would fill while a hook runs.
    const std::filesystem::path file = session.folders.scratch / "console";
    const Descriptor written = Descriptor::open(file, O_WRONLY | O_CREAT | O_TRUNC);
    console_text_ = Descriptor::open(file, O_RDONLY);
    console_.emplace(command_for(rig.machine.rig.console),
                     Streams{.out = written.number(), .err = written.number()});
  }
}

void RigRun::read_console() {
  std::array<char, 65536> bytes{};
  const ssize_t count = console_ ? ::read(console_text_.number(), bytes.data(), bytes.size()) : 0;
  if (count > 0) {
    record({bytes.data(), static_cast<std::size_t>(count)});
  }
}

std::string RigRun::last_symptom() const {
  return watcher_.failure() ? watcher_.failure()->line : "";
}

void RigRun::finish() {
  read_console();
  log_.finish();
}

Command RigRun::command_for(const std::string& hook) const {
  Command command = strict_shell(hook);
  command.folder = session_.folders.work;
  command.env = rig_.env;
  return command;
}

void RigRun::begin_record(std::string_view hook) {
  watcher_ = ConsoleWatcher(rig_.machine.os);
  log_.append(fmt::format("$ {}\n", hook));
}

void RigRun::record(std::string_view output) {
  log_.append(output);
  watcher_.feed(plain_.feed(output));
}

bool RigRun::panicked() const {
  const auto& seen = watcher_.failure();
  return seen && (seen->symptom.kind == Symptom::Kind::Panic ||
                  seen->symptom.kind == Symptom::Kind::InitDied);
}

std::optional<SessionResult> RigRun::call(const std::string& name, const std::string& hook) {
  if (hook.empty()) {
    return std::nullopt;
  }
  const LastingCommand& called = called_.emplace_back(command_for(hook), rig_.machine.boot_timeout,
                                                      session_.folders.scratch / name);
  const std::string output = called.output();
  begin_record(name);
  record(output);
  read_console();
  if (called.exit().ok()) {
    return std::nullopt;
  }
  SessionResult failure = hook_failure(name, called.exit(), output, Outcome::Boot);
  if (name == "boot" && failure.if_repeated && called.exit().signal == 0) {
    failure.outcome = panicked() ? Outcome::Panic : Outcome::Boot;
  }
  return failure;
}

Descriptor RigRun::pack_session() const {
  FileTree tree = bundle_of(session_, {.machine = rig_.machine, .root = rig_.root, .is_rig = true});
  tree.add_all(tree_of(session_.workload.files, rig_.root));
  write_tar(tree, session_.folders.scratch / "session.tar");
  return Descriptor::open(session_.folders.scratch / "session.tar", O_RDONLY);
}

std::string RigRun::session_line() const {
  // One line under sh, so that any login shell passes it on.
  return fmt::format("sh -c 'rm -rf {0} && cd / && tar xf - && exec sh {0}/rig.sh'",
                     rig_.root.string());
}

SessionResult RigRun::run_session(const Command& command) {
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
    read_console();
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

SessionResult RigRun::session_result(const Progress& progress, const std::optional<Exit>& exit,
                                     std::string_view complaints) {
  if (panicked()) {
    return {.outcome = Outcome::Panic,
            .reason = "the kernel panicked: " + watcher_.failure()->line};
  }
  const bool hook_objects = exit && (exit->code == skip_status || exit->code == rig_fault_status);
  if (const auto archive = progress.results(); archive && !hook_objects) {
    SessionResult result = result_from(read_tar(*archive, results_limit), session_);
    if (!result.kept_files.empty()) {
      const std::string file = session_.folders.log.string() + ".files.tar";
      write_file(file, result.kept_files);
      log_.append(fmt::format("The files of $CULPRIT_KEEP are in {}\n", file));
    }
    return result;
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
  return hook_failure("run", *exit, complaints, progress.is_up() ? Outcome::Panic : Outcome::Boot);
}

}  // namespace culprit::vm
