#include "vm/qemu/running_guest.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>

#include "vm/host/bounded_text.h"
#include "vm/host/disk_space.h"
#include "vm/host/process.h"
#include "vm/host/text.h"
#include "vm/image/archives.h"
#include "vm/qemu/login.h"
#include "vm/qemu/serial_port.h"
#include "vm/qemu/terminal.h"
#include "vm/session/bundle.h"
#include "vm/session/console.h"
#include "vm/session/progress.h"

namespace culprit::vm {
namespace {

bool rejects_the_kernel(std::string_view complaint) {
  return contains_any(complaint, {"kernel too old", "invalid kernel", "PVH",
                                  "could not load kernel", "Couldn't load", "while loading elf"});
}

class RunningGuest {
 public:
  RunningGuest(const MachineSpec& machine, const Launch& launch, const Session& session,
               const SessionDisk& disk, const TimingHooks& hooks)
      : machine_(machine),
        launch_(launch),
        session_(session),
        disk_(disk),
        log_(session.folders.log, output_limit),
        console_(launch.console),
        watcher_(machine.os),
        login_(machine.user, machine.password, disk.launch_line),
        progress_(session.workload.timeout, machine.boot_timeout, hooks) {
    if (!launch.results_port.empty()) {
      results_port_.emplace(launch.results_port);
    }
    if (session.purpose == Purpose::Shell) {
      terminal_.emplace();
    }
  }

  SessionResult run() {
    const Command command{.arguments = qemu_arguments(machine_, launch_),
                          .folder = session_.folders.work,
                          .env = {{"TMPDIR", session_.folders.scratch}},
                          .cpus = machine_.pin};
    log_.append("$");
    for (const std::string& word : command.arguments) {
      log_.append(" " + shell_quote(word));
    }
    log_.append("\n");
    const int complaints = complaint_pipe_.write_end.number();
    Process qemu(command, {.out = complaints, .err = complaints});

    std::optional<SessionResult> result;
    while (!result) {
      wait_for_news(qemu);
      const std::optional<Exit> exit = qemu.wait({});
      while (read_news() && exit) {
      }
      type();
      result = outcome_so_far(exit);
    }
    log_.finish();
    // A guest sees the host's full disk as failed writes, which it may even ignore.
    if (!launch_.disks.empty() && disk_is_full(session_.folders.scratch)) {
      return {.outcome = Outcome::HostFault,
              .reason = "the disk of " + session_.folders.scratch.string() + " is full"};
    }
    return *result;
  }

 private:
  bool logs_in() const { return !disk_.file.empty(); }
  bool at_shell() const { return progress_.stage() == Stage::Shell; }

  void wait_for_news(const Process& qemu) const {
    std::array<pollfd, 5> watched{
        {{.fd = qemu.exit_descriptor(), .events = POLLIN},
         {.fd = complaint_pipe_.read_end.number(), .events = POLLIN},
         {.fd = console_.descriptor(), .events = POLLIN},
         {.fd = results_port_ ? results_port_->descriptor() : -1, .events = POLLIN},
         {.fd = terminal_ ? terminal_->descriptor(at_shell()) : -1, .events = POLLIN}}};
    ::poll(watched.data(), watched.size(), progress_.is_up() ? 250 : 50);
    if (progress_.stage() == Stage::Results) {
      // Serial ports send byte by byte; waking for each would take the CPU from the guest.
      ::poll(nullptr, 0, 2);
    }
  }

  /// False if there was none.
  bool read_news() {
    const std::string complaint = read_available(complaint_pipe_.read_end.number());
    complaints_.append(complaint);
    log_.append(complaint);

    const std::string bytes = console_.read();
    log_.append(bytes);
    if (terminal_) {
      Terminal::show(bytes);
    }
    new_text_ = plain_.feed(bytes);
    // At a shell the user may well print an old panic, or want the debugger of a new one.
    if (!at_shell()) {
      watcher_.feed(new_text_);
    }
    const std::string channel = results_port_ ? results_port_->read() : bytes;
    progress_.feed(channel);
    return !complaint.empty() || !bytes.empty() || !channel.empty();
  }

  void type() {
    if (terminal_) {
      console_.type(terminal_->read_keys(at_shell()));
    }
    const bool needs_launch = progress_.stage() <= Stage::NoDisk;
    if (logs_in() && needs_launch && !watcher_.failure()) {
      console_.type(login_.respond(new_text_, progress_.elapsed()));
    }
    if (progress_.stage() == Stage::NoDisk && !diskless_since_) {
      diskless_since_ = progress_.elapsed();
    }
  }

  std::optional<SessionResult> outcome_so_far(const std::optional<Exit>& exit) {
    if (terminal_ && terminal_->hung_up()) {
      return SessionResult{};
    }
    if (const auto archive = progress_.results(); archive && !watcher_.failure()) {
      return result_from(read_tar(*archive, results_limit));
    }
    if (progress_.stage() == Stage::Done && has_settled(exit)) {
      return result_from(read_tar_file(disk_.file, results_limit));
    }
    if (watcher_.failure()) {
      return exit || has_said_enough() ? std::optional(failure_result()) : std::nullopt;
    }
    if (exit) {
      return exit_result(*exit);
    }
    return stuck_result();
  }

  /// A disk that is kept must be unmounted first.
  bool has_settled(const std::optional<Exit>& exit) const {
    const auto& failure = watcher_.failure();
    if (session_.purpose != Purpose::Install) {
      return !failure;
    }
    return failure ? failure->kind == Symptom::Kind::Halted : exit && exit->ok();
  }

  /// The stack trace follows the first line of a panic, and belongs in the log.
  bool has_said_enough() {
    failure_since_ = failure_since_.value_or(progress_.elapsed());
    return progress_.elapsed() - *failure_since_ > std::chrono::seconds(1);
  }

  Outcome crash() const { return progress_.is_up() ? Outcome::Panicked : Outcome::BootFailed; }

  SessionResult failure_result() const {
    const ConsoleFailure& failure = *watcher_.failure();
    if (failure.kind == Symptom::Kind::CannotBoot) {
      return {.outcome = crash(), .reason = "the guest cannot boot: " + failure.line};
    }
    if (failure.kind == Symptom::Kind::Halted) {
      return {.outcome = crash(), .reason = "the guest halted " + progress_.moment()};
    }
    const bool init_died = failure.kind == Symptom::Kind::InitDied;
    return {.outcome = init_died ? crash() : Outcome::Panicked,
            .reason = fmt::format("the kernel panicked {}: {}", progress_.moment(), failure.line)};
  }

  /// QEMU exits with 0 after a reset and after SIGTERM alike.
  SessionResult exit_result(const Exit& exit) const {
    const std::string complaint = complaints_.text();
    const bool was_told_to = complaint.find("terminating on signal") != std::string::npos;
    if (exit.ok() && !was_told_to) {
      return at_shell()
                 ? SessionResult{}
                 : SessionResult{.outcome = crash(),
                                 .reason = "the guest reset or powered off " + progress_.moment() +
                                           last_words(watcher_.recent())};
    }
    if (exit.signal == 0 && rejects_the_kernel(complaint)) {
      return {.outcome = Outcome::BootFailed,
              .reason = "QEMU cannot load the kernel" + last_words(complaint)};
    }
    // A guest can crash QEMU, but not make others kill it.
    const bool crashed = exit.signal == SIGABRT || exit.signal == SIGSEGV || exit.signal == SIGBUS;
    return {.outcome = Outcome::HostFault,
            .reason = fmt::format("QEMU {} {}{}{}", was_told_to ? "was ended" : describe(exit),
                                  progress_.moment(),
                                  exit.signal == SIGKILL ? ", perhaps for lack of memory" : "",
                                  last_words(complaint)),
            .if_repeated = crashed ? std::optional(crash()) : std::nullopt};
  }

  std::optional<SessionResult> stuck_result() const {
    if (login_.refused()) {
      return SessionResult{.outcome = Outcome::BootFailed,
                           .reason =
                               "the guest refuses the login; check machine.user and "
                               "machine.password"};
    }
    // Long enough for the line to be typed again, in case a driver was only slow.
    if (progress_.stage() == Stage::NoDisk &&
        progress_.elapsed() - *diskless_since_ > std::chrono::seconds(15)) {
      return SessionResult{.outcome = Outcome::BootFailed,
                           .reason =
                               "the guest cannot read culprit's disk; it needs dd, grep, "
                               "tar, a driver for machine.disk_model, and a user who may read "
                               "and write disks"};
    }
    if (complaints_.text().find("KVM internal error") != std::string::npos) {
      return SessionResult{.outcome = Outcome::HostFault,
                           .reason = "KVM stopped the guest with an internal error",
                           .if_repeated = crash()};
    }
    if (!progress_.overdue()) {
      return std::nullopt;
    }
    SessionResult result = progress_.timed_out();
    // Such as a report of a lockup; but after a login the console ends with culprit's own markers.
    result.reason += progress_.is_up() && logs_in() ? "" : last_words(watcher_.recent());
    return result;
  }

  const MachineSpec& machine_;
  const Launch& launch_;
  const Session& session_;
  const SessionDisk& disk_;
  BoundedLog log_;
  SerialPort console_;
  std::optional<SerialPort> results_port_;
  std::optional<Terminal> terminal_;
  Pipe complaint_pipe_ = Pipe::open();
  BoundedText complaints_{16384};
  PlainText plain_;
  std::string new_text_;
  ConsoleWatcher watcher_;
  Login login_;
  Progress progress_;
  std::optional<std::chrono::milliseconds> failure_since_;
  std::optional<std::chrono::milliseconds> diskless_since_;
};

}  // namespace

SessionResult run_qemu(const MachineSpec& machine, const Launch& launch, const Session& session,
                       const SessionDisk& disk, const TimingHooks& hooks) {
  return RunningGuest(machine, launch, session, disk, hooks).run();
}

}  // namespace culprit::vm
