#include "vm/qemu/qemu_process.h"

#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <system_error>

namespace culprit::vm {
namespace {

void pin_thread(int thread, std::span<const unsigned> cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const unsigned cpu : cpus) {
    CPU_SET(cpu, &set);
  }
  if (::sched_setaffinity(thread, sizeof set, &set) != 0) {
    throw_errno("pin a thread of QEMU");
  }
}

}  // namespace

QemuProcess::QemuProcess(const MachineSpec& machine, Launch launch, const Session& session)
    : counts_instructions_(machine.clock == Clock::Instructions &&
                           (session.workload.console || !session.workload.intervals.empty())) {
  launch.qmp_on_stdin =
      machine.pin.size() > 1 || counts_instructions_ || session.purpose == Purpose::Profile;
  launch.outlives_guest = counts_instructions_;
  const Command command{.arguments = qemu_arguments(machine, launch),
                        .folder = session.folders.work,
                        .env = {{"TMPDIR", session.folders.scratch}},
                        .cpus = machine.pin};
  for (const std::string& word : command.arguments) {
    command_line_ += " " + shell_quote(word);
  }
  std::array<int, 2> ends{-1, -1};
  if (launch.qmp_on_stdin &&
      ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("make a socket");
  }
  Descriptor ours(ends[0]);
  const int output = complaints_.write_end.number();
  process_.emplace(command, Streams{Descriptor(ends[1]).number(), output, output});
  if (launch.qmp_on_stdin) {
    qmp_.emplace(std::move(ours));
  }
  if (machine.pin.size() > 1) {
    pin_threads(machine.pin);
  }
}

// Linux moves no thread between CPUs that isolcpus= keeps free, so all would stay on the first.
void QemuProcess::pin_threads(const std::vector<unsigned>& cpus) {
  std::set<int> threads;
  const nlohmann::json guest_cpus =
      qmp_->execute({{"execute", "query-cpus-fast"}}).value_or(nullptr);
  for (const auto& cpu : guest_cpus) {
    const int thread = cpu.at("thread-id");
    // Behind a wrapper with a namespace of its own, the number is some other thread's.
    if (::getpgid(thread) == process_->id() && threads.insert(thread).second) {
      pin_thread(thread, std::span(cpus).subspan((threads.size() - 1) % cpus.size(), 1));
    }
  }
  // The main thread does the guest's I/O, and passes its CPUs on to the threads that help it.
  if (!threads.empty() && threads.size() < cpus.size()) {
    pin_thread(process_->id(), std::span(cpus).subspan(threads.size()));
  }
}

void QemuProcess::quit_if_guest_ended() {
  if (counts_instructions_ && !final_seconds_) {
    if (const auto state = qmp_->execute({{"execute", "query-status"}});
        state && state->at("status") == "shutdown") {
      final_seconds_ = seconds();
      qmp_->execute({{"execute", "quit"}});
    }
  }
}

double QemuProcess::seconds() {
  if (final_seconds_) {
    return *final_seconds_;
  }
  if (!counts_instructions_) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  const auto state = qmp_->execute({{"execute", "query-replay"}});
  if (!state) {
    throw std::system_error(EPIPE, std::generic_category(), "cannot read the instruction clock");
  }
  return state->at("icount").get<double>() * (1U << instruction_shift) / 1e9;
}

}  // namespace culprit::vm
