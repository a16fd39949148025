#include "vm/qemu/running_guest.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <optional>

#include "vm/host/bounded_text.h"
#include "vm/host/disk_space.h"
#include "vm/host/text.h"
#include "vm/image/archives.h"
#include "vm/qemu/failures.h"
#include "vm/qemu/instruction_counter.h"
#include "vm/qemu/login.h"
#include "vm/qemu/qemu_process.h"
#include "vm/qemu/sampler.h"
#include "vm/qemu/serial_port.h"
#include "vm/qemu/terminal.h"
#include "vm/session/bundle.h"
#include "vm/session/dialogue.h"

namespace culprit::vm {
namespace {

/// A session reaches a guest in one of three ways: in its initramfs, with results on a second port;
/// on a disk, after a login; or as a dialogue on the console.
class RunningGuest {
 public:
  RunningGuest(const MachineSpec& machine, const Launch& launch, const Session& session,
               const SessionDisk& disk)
      : session_(session),
        disk_(disk),
        is_quiet_(!launch.kernel.empty() && machine.os == Os::Linux &&
                  !contains_any(machine.kernel_args, {"loglevel=", "debug"})),
        log_(session.folders.log, output_limit),
        console_(launch.console),
        results_port_(launch.results_port.empty() ? std::optional<SerialPort>()
                                                  : SerialPort(launch.results_port)),
        counter_(session.counts_instructions() ? std::optional(InstructionCounter(machine, session))
                                               : std::nullopt),
        qemu_(machine, with_counter(launch), session),
        watcher_(machine.os),
        login_(machine.user, machine.password, disk.launch_line),
        progress_(session.workload.timeout, machine.boot_timeout),
        intervals_(session.workload.intervals, clock()) {
    log_.append("$" + qemu_.command_line() + "\n");
    if (session.purpose == Purpose::Shell) {
      terminal_.emplace();
    }
    if (session.workload.console && terminal_) {
      progress_.enter(Stage::Shell);
    } else if (session.workload.console) {
      dialogue_.emplace(session.workload, clock());
      watcher_.note_booted();  // The prompt that it waits for may well be a loader's.
    }
  }

  SessionResult run() {
    std::optional<SessionResult> result;
    while (!result) {
      wait_for_news();
      const std::optional<Exit> exit = qemu_.exit();
      while (read_news() && exit) {
      }
      if (exit) {
        read_text("\n");
      }
      type();
      sample_if_wanted();
      result = result_so_far(exit);
    }
    log_.finish();
    result->place = std::min(std::max(result->place, progress_.place()), session_.followers_run);
    if (result->completed() && sampler_) {
      result->samples = sampler_->finish();
    }
    if (result->completed() && counter_) {
      counter_->mark(Stage::Finish);
      result->blocks = counter_->counts();
      result->err += InstructionTotals{result->blocks.total(BlockCounts::Root::User),
                                       result->blocks.total(BlockCounts::Root::Kernel)}
                         .lines();
    }
    if (result->completed() && session_.purpose == Purpose::Measure) {
      intervals_.report(*result);
    }
    return *result;
  }

 private:
  using Time = std::chrono::milliseconds;

  Launch with_counter(Launch launch) const {
    if (counter_) {
      launch.plugin = counter_->plugin_option();
      launch.markers = counter_->markers();
    }
    return launch;
  }

  GuestClock clock() {
    return [this] { return qemu_.seconds(); };
  }

  bool logs_in() const { return !disk_.launch_line.empty(); }
  bool at_shell() const { return progress_.stage() == Stage::Shell; }

  void wait_for_news() {
    std::array<pollfd, 5> watched{
        {{.fd = qemu_.exit_descriptor(), .events = POLLIN},
         {.fd = qemu_.complaint_descriptor(), .events = POLLIN},
         {.fd = console_.descriptor(), .events = POLLIN},
         {.fd = results_port_ ? results_port_->descriptor() : -1, .events = POLLIN},
         {.fd = terminal_ ? terminal_->descriptor(at_shell()) : -1, .events = POLLIN}}};
    if (::poll(watched.data(), watched.size(), progress_.is_up() ? 250 : 50) == 0) {
      qemu_.quit_if_guest_ended();
    }
    if (progress_.stage() == Stage::Results) {
      // Serial ports send byte by byte; waking for each would take the CPU from the guest.
      ::poll(nullptr, 0, 2);
    }
  }

  /// False if there was none.
  bool read_news() {
    const std::string complaint = read_available(qemu_.complaint_descriptor());
    complaints_.append(complaint);
    log_.append(complaint);

    const std::string bytes = console_.read();
    log_.append(bytes);
    if (terminal_) {
      Terminal::show(bytes);
    }
    if (!bytes.empty()) {
      last_output_ = progress_.elapsed();
    }
    new_text_ = plain_.feed(bytes);
    read_text(new_text_);
    const std::string channel = results_port_ ? results_port_->read() : bytes;
    if (!session_.workload.console) {
      progress_.feed(channel);
    }
    return !complaint.empty() || !bytes.empty() || !channel.empty();
  }

  /// Line by line, so that nothing after a panic can end a dialogue well.
  void read_text(std::string_view text) {
    do {
      const std::string_view piece = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
      text.remove_prefix(piece.size());
      intervals_.feed(piece);
      if (dialogue_ && !watcher_.is_past_failure()) {
        dialogue_->feed(piece, progress_.elapsed());
      }
      // At a shell the user may well print an old panic, or want the debugger of a new one.
      if (!at_shell()) {
        watcher_.feed(piece);
      }
    } while (!text.empty());
  }

  void type() {
    if (terminal_) {
      console_.type(terminal_->read_keys(at_shell()));
    }
    if (watcher_.failure()) {
      console_.type(watcher_.keys_for_debugger());
    } else if (logs_in() && progress_.stage() <= Stage::NoDisk) {
      console_.type(login_.respond(new_text_, progress_.elapsed()));
    }
    if (dialogue_) {
      const Dialogue::News news = dialogue_->take_news();
      for (const Stage stage : news.stages) {
        progress_.enter(stage);
        if (counter_) {
          counter_->mark(stage);
        }
      }
      console_.type(news.keys);
    }
    if (dialogue_ ? dialogue_->ready_at().has_value()
                  : login_.has_begun() || progress_.stage() != Stage::Boot) {
      watcher_.note_booted();
      intervals_.note_ready(dialogue_ ? [&] { return dialogue_->ready_at().value(); } : clock());
    }
  }

  void sample_if_wanted() {
    const Stage sampled = session_.profiles_boot ? Stage::Boot : Stage::Command;
    if (sampler_ && progress_.stage() != sampled) {
      sampler_->stop();
    } else if (!sampler_ && progress_.stage() == sampled && session_.purpose == Purpose::Profile) {
      sampler_.emplace(qemu_.qmp());
    }
  }

  std::optional<SessionResult> result_so_far(const std::optional<Exit>& exit) {
    if (terminal_ && terminal_->hung_up()) {
      return SessionResult{};
    }
    if (dialogue_ && dialogue_->result()) {
      return dialogue_->result();
    }
    if (const auto archive = progress_.results(); archive && !watcher_.failure()) {
      return unpacked(read_tar(*archive, results_limit));
    }
    if (progress_.stage() == Stage::Done && has_settled(exit)) {
      return unpacked(read_tar_file(disk_.file, results_limit));
    }
    if (const auto& failure = watcher_.failure()) {
      return exit || has_said_enough() ? std::optional(result_of(*failure, progress_))
                                       : std::nullopt;
    }
    if (exit) {
      return result_of(*exit, complaints_.text(), watcher_.recent(), progress_);
    }
    return stuck_result();
  }

  SessionResult unpacked(Members results) const {
    const bool is_damaged = !results.contains("status");
    SessionResult result = result_from(std::move(results), session_);
    result.reason += is_damaged ? last_words(watcher_.recent()) : "";
    return result;
  }

  /// A disk that is kept must be unmounted first.
  bool has_settled(const std::optional<Exit>& exit) const {
    const auto& failure = watcher_.failure();
    if (session_.purpose != Purpose::Install) {
      return !failure;
    }
    return failure ? failure->symptom.kind == Symptom::Kind::Halted : exit && exit->ok();
  }

  /// The stack trace follows the first line of a panic, and belongs in the log.
  bool has_said_enough() {
    const Time now = progress_.elapsed();
    failure_since_ = failure_since_.value_or(now);
    return now - last_output_.value_or(now) > std::chrono::seconds(1) ||
           now - *failure_since_ > std::chrono::seconds(10);
  }

  std::optional<SessionResult> stuck_result() {
    if (login_.refused()) {
      return SessionResult{
          .outcome = Outcome::Boot,
          .reason =
              "the guest refuses the login; check machine.user and machine.password. A cloud image "
              "keeps root locked: give it a password, as with `virt-customize --root-password`"};
    }
    if (progress_.stage() == Stage::NoDisk) {
      diskless_since_ = diskless_since_.value_or(progress_.elapsed());
      // Long enough for the line to be typed again, in case a driver was only slow.
      if (progress_.elapsed() - *diskless_since_ > std::chrono::seconds(15)) {
        return SessionResult{.outcome = Outcome::Boot,
                             .reason =
                                 "the guest cannot read culprit's disk; it needs dd, grep, tar, a "
                                 "driver for machine.disk_model, and a user who may read and write "
                                 "disks"};
      }
    }
    if (auto stopped = kvm_failure(complaints_.text(), progress_)) {
      return stopped;
    }
    if (!progress_.overdue()) {
      return std::nullopt;
    }
    SessionResult result = progress_.timed_out();
    if (!last_output_ && !progress_.is_up()) {
      result.reason += is_quiet_
                           ? ", and printed nothing. culprit passes `quiet`: to see how far it "
                             "gets, set machine.kernel_args = \"loglevel=7 earlyprintk=serial\""
                           : ", and printed nothing; is its console on the first serial port?";
    }
    // Such as a report of a lockup; but after a login the console ends with culprit's own markers.
    result.reason += progress_.is_up() && logs_in() ? "" : last_words(watcher_.recent());
    return result;
  }

  const Session& session_;
  const SessionDisk& disk_;
  bool is_quiet_;
  BoundedLog log_;
  SerialPort console_;
  std::optional<SerialPort> results_port_;
  std::optional<InstructionCounter> counter_;
  QemuProcess qemu_;
  std::optional<Sampler> sampler_;
  std::optional<Terminal> terminal_;
  BoundedText complaints_{16384};
  PlainText plain_;
  std::string new_text_;
  ConsoleWatcher watcher_;
  Login login_;
  Progress progress_;
  IntervalTimer intervals_;
  std::optional<Dialogue> dialogue_;
  std::optional<Time> last_output_;
  std::optional<Time> failure_since_;
  std::optional<Time> diskless_since_;
};

}  // namespace

SessionResult run_qemu(const MachineSpec& machine, const Launch& launch, const Session& session,
                       const SessionDisk& disk) {
  RunningGuest guest(machine, launch, session, disk);
  SessionResult result = guest.run();
  // A guest sees the host's full disk as failed writes, which it may even ignore.
  if (!launch.disks.empty() && disk_is_full(session.folders.scratch)) {
    return {.outcome = Outcome::HostFault,
            .reason = "the disk of " + session.folders.scratch.string() + " is full"};
  }
  return result;
}

}  // namespace culprit::vm
