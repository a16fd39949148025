#include "proof/guarded.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "control/interrupt.h"
#include "model/errors.h"
#include "probe/supervisor.h"
#include "vm/host/files.h"

namespace culprit::proof {
namespace {

constexpr int guarded_refusal = 2;
constexpr int guarded_trouble = 4;

int answer_into(const vm::Descriptor& answer, const std::function<std::string()>& work) {
  try {
    answer.write(work());
    return 0;
  } catch (const model::InputError& problem) {
    answer.write(problem.what());
    return guarded_refusal;
  } catch (const std::exception& problem) {
    answer.write(problem.what());
    return guarded_trouble;
  }
}

}  // namespace

std::string guarded(const std::function<std::string()>& work) {
  const vm::Descriptor answer(::memfd_create("answer", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (answer.number() < 0 || ::pipe2(ends.data(), O_CLOEXEC) != 0) {
    vm::throw_errno("make a pipe");
  }
  const vm::Descriptor watched(ends[0]);
  const vm::Descriptor tether(ends[1]);
  const pid_t supervisor = ::fork();
  if (supervisor < 0) {
    vm::throw_errno("start a process");
  }
  if (supervisor == 0) {
    // In a group of its own, it is left to clean up when this one's whole group is killed.
    ::setpgid(0, 0);
    ::close(tether.number());
    ::dup2(watched.number(), STDIN_FILENO);
    ::_exit([&]() noexcept {
      return probe::supervise([&] { return answer_into(answer, work); }, true);
    }());
  }
  int status = 0;
  // By an exception, so that a lab machine is given back.
  const control::DeferredSignals deferred;
  while (::waitpid(supervisor, &status, WNOHANG) == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    control::DeferredSignals::check();
  }
  std::string text = vm::read_file("/proc/self/fd/" + std::to_string(answer.number()));
  if (WIFEXITED(status) && WEXITSTATUS(status) == guarded_refusal) {
    throw model::InputError(text);
  }
  if (status != 0) {
    throw model::HostError(text.empty() ? "the process that made a run was killed" : text);
  }
  return text;
}

}  // namespace culprit::proof
