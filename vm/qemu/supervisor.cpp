#include "vm/qemu/supervisor.h"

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

Command qemu_command(const Boot& boot) {
  return {.arguments = qemu_arguments(boot.guest.hardware, boot.launch),
          .folder = boot.site.folder,
          .env = {{"TMPDIR", boot.site.scratch}},
          .cpus = boot.guest.hardware.host_cpus};
}

bool rejects_the_kernel(std::string_view complaint) {
  return contains_any(complaint, {"kernel too old", "invalid kernel", "PVH",
                                  "could not load kernel", "Couldn't load", "while loading elf"});
}

class Supervisor {
 public:
  explicit Supervisor(const Boot& boot)
      : boot_(boot),
        log_(boot.site.log, output_limit),
        console_(boot.launch.console),
        watcher_(boot.guest.os),
        login_(boot.guest.user, boot.guest.password, boot.launch_line),
        progress_(boot.job, boot.guest.boot_timeout, boot.hooks) {
    if (!boot.launch.results_port.empty()) {
      results_port_.emplace(boot.launch.results_port);
    }
    if (boot.job.purpose == Purpose::Shell) {
      terminal_.emplace();
    }
  }

  JobResult run() {
    const Command command = qemu_command(boot_);
    log_.append("$");
    for (const std::string& word : command.arguments) {
      log_.append(" " + shell_quote(word));
    }
    log_.append("\n");
    const int complaints = complaint_pipe_.write_end.number();
    Process qemu(command, {.out = complaints, .err = complaints});

    std::optional<JobResult> result;
    while (!result) {
      wait_for_news(qemu);
      const std::optional<Exit> exit = qemu.wait({});
      while (read_news() && exit) {
      }
      type();
      result = verdict(exit);
    }
    log_.finish();
    // A guest sees the host's full disk as failed writes, which it may even ignore.
    if (!boot_.launch.disks.empty() && disk_is_full(boot_.site.scratch)) {
      return {.ending = Ending::HostFault,
              .reason = "the disk of " + boot_.site.scratch.string() + " is full"};
    }
    return *result;
  }

 private:
  bool logs_in() const { return !boot_.job_disk.empty(); }
  bool at_shell() const { return progress_.stage() == "shell"; }

  void wait_for_news(const Process& qemu) const {
    std::array<pollfd, 5> watched{
        {{.fd = qemu.exit_descriptor(), .events = POLLIN},
         {.fd = complaint_pipe_.read_end.number(), .events = POLLIN},
         {.fd = console_.descriptor(), .events = POLLIN},
         {.fd = results_port_ ? results_port_->descriptor() : -1, .events = POLLIN},
         {.fd = terminal_ ? terminal_->descriptor(at_shell()) : -1, .events = POLLIN}}};
    ::poll(watched.data(), watched.size(), progress_.is_up() ? 250 : 50);
    if (progress_.stage() == "results") {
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
    const bool needs_launch = progress_.stage().empty() || progress_.stage() == "no-disk";
    if (logs_in() && needs_launch && !watcher_.distress()) {
      console_.type(login_.respond(new_text_, progress_.elapsed()));
    }
    if (progress_.stage() == "no-disk" && !diskless_since_) {
      diskless_since_ = progress_.elapsed();
    }
  }

  std::optional<JobResult> verdict(const std::optional<Exit>& exit) {
    if (terminal_ && terminal_->hung_up()) {
      return JobResult{};
    }
    if (const auto archive = progress_.results(); archive && !watcher_.distress()) {
      return result_from(read_tar(*archive, results_limit));
    }
    if (progress_.stage() == "done" && has_settled(exit)) {
      return result_from(read_tar_file(boot_.job_disk, results_limit));
    }
    if (watcher_.distress()) {
      return exit || has_said_enough() ? std::optional(distress_result()) : std::nullopt;
    }
    if (exit) {
      return exit_result(*exit);
    }
    return stuck_result();
  }

  /// A disk that is kept must be unmounted first.
  bool has_settled(const std::optional<Exit>& exit) const {
    const auto& distress = watcher_.distress();
    if (boot_.job.purpose != Purpose::Install) {
      return !distress;
    }
    return distress ? distress->kind == Distress::Kind::Halted : exit && exit->ok();
  }

  /// The stack trace follows the first line of a panic, and belongs in the log.
  bool has_said_enough() {
    distress_since_ = distress_since_.value_or(progress_.elapsed());
    return progress_.elapsed() - *distress_since_ > std::chrono::seconds(1);
  }

  Ending crash() const { return progress_.is_up() ? Ending::Panicked : Ending::BootFailed; }

  JobResult distress_result() const {
    const Distress& distress = *watcher_.distress();
    if (distress.kind == Distress::Kind::CannotBoot) {
      return {.ending = crash(), .reason = "the guest cannot boot: " + distress.line};
    }
    if (distress.kind == Distress::Kind::Halted) {
      return {.ending = crash(), .reason = "the guest halted " + progress_.moment()};
    }
    const bool init_died = distress.line.find("Attempted to kill init") != std::string::npos;
    return {.ending = init_died ? crash() : Ending::Panicked,
            .reason = fmt::format("the kernel panicked {}: {}", progress_.moment(), distress.line)};
  }

  /// QEMU exits with 0 after a reset and after SIGTERM alike.
  JobResult exit_result(const Exit& exit) const {
    const std::string complaint = complaints_.text();
    const bool was_told_to = complaint.find("terminating on signal") != std::string::npos;
    if (exit.ok() && !was_told_to) {
      return at_shell() ? JobResult{}
                        : JobResult{.ending = crash(),
                                    .reason = "the guest reset or powered off " +
                                              progress_.moment() + last_words(watcher_.recent())};
    }
    if (exit.signal == 0 && rejects_the_kernel(complaint)) {
      return {.ending = Ending::BootFailed,
              .reason = "QEMU cannot load the kernel" + last_words(complaint)};
    }
    // A guest can crash QEMU, but not make others kill it.
    const bool crashed = exit.signal == SIGABRT || exit.signal == SIGSEGV || exit.signal == SIGBUS;
    return {.ending = Ending::HostFault,
            .reason = fmt::format("QEMU {} {}{}{}", was_told_to ? "was ended" : describe(exit),
                                  progress_.moment(),
                                  exit.signal == SIGKILL ? ", perhaps for lack of memory" : "",
                                  last_words(complaint)),
            .if_repeated = crashed ? std::optional(crash()) : std::nullopt};
  }

  std::optional<JobResult> stuck_result() const {
    if (login_.refused()) {
      return JobResult{.ending = Ending::BootFailed,
                       .reason =
                           "the guest refuses the login; check machine.user and "
                           "machine.password"};
    }
    // Long enough for the line to be typed again, in case a driver was only slow.
    if (progress_.stage() == "no-disk" &&
        progress_.elapsed() - *diskless_since_ > std::chrono::seconds(15)) {
      return JobResult{.ending = Ending::BootFailed,
                       .reason =
                           "the guest cannot read the disk with the job; it needs dd, grep, "
                           "tar, a driver for machine.disk_model, and a user who may read "
                           "and write disks"};
    }
    if (complaints_.text().find("KVM internal error") != std::string::npos) {
      return JobResult{.ending = Ending::HostFault,
                       .reason = "KVM stopped the guest with an internal error",
                       .if_repeated = crash()};
    }
    if (!progress_.overdue()) {
      return std::nullopt;
    }
    JobResult result = progress_.timed_out();
    // Such as a report of a lockup; but after a login the console ends with culprit's own markers.
    result.reason += progress_.is_up() && logs_in() ? "" : last_words(watcher_.recent());
    return result;
  }

  const Boot& boot_;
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
  std::optional<std::chrono::milliseconds> distress_since_;
  std::optional<std::chrono::milliseconds> diskless_since_;
};

}  // namespace

JobResult supervise(const Boot& boot) { return Supervisor(boot).run(); }

}  // namespace culprit::vm
