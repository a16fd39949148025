#include "probe/supervisor.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "vm/host/descendants.h"
#include "vm/host/files.h"

namespace culprit::probe {
int supervise(const std::function<int()>& work, bool tethered) {
  sigset_t endings;
  sigemptyset(&endings);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    sigaddset(&endings, signal);
  }
  ::sigprocmask(SIG_BLOCK, &endings, nullptr);
  const vm::Descriptor signals(::signalfd(-1, &endings, SFD_CLOEXEC));
  vm::adopt_orphans();
  const pid_t child = ::fork();
  if (child < 0) {
    vm::throw_errno("start a worker");
  }
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::sigprocmask(SIG_UNBLOCK, &endings, nullptr);
    ::_exit(work());
  }
  const vm::Descriptor ended(static_cast<int>(::syscall(SYS_pidfd_open, child, 0)));
  std::array<pollfd, 3> watched{{{.fd = ended.number(), .events = POLLIN},
                                 {.fd = signals.number(), .events = POLLIN},
                                 {.fd = tethered ? STDIN_FILENO : -1, .events = POLLIN}}};
  while (::poll(watched.data(), watched.size(), -1) < 0) {
  }
  // The child goes first, so that it cannot take the death of a compiler for a commit's fault.
  ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  vm::end_children();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void end_leftovers(const std::filesystem::path& probe_folder) {
  constexpr auto pause = std::chrono::milliseconds(10);
  constexpr int rounds_of_grace = 50;
  constexpr int rounds = 1000;
  const std::string mark = fmt::format("{}={}{}", probe_variable, probe_folder.string(), '\0');
  for (int round = 0; round < rounds; ++round) {
    const auto left = vm::processes_with("environ", [&](const std::string& environment) {
      return environment.find(mark) != std::string::npos;
    });
    if (left.empty()) {
      return;
    }
    for (const pid_t id : left) {
      ::kill(id, round < rounds_of_grace ? 0 : SIGKILL);
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace culprit::probe
