#include "vm/host/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

// Boost.Process 1.81 uses these two without including them.
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/start_dir.hpp>
#include <boost/process/v2/stdio.hpp>

#include "vm/host/files.h"

namespace culprit::vm {
namespace {

namespace bp = boost::process::v2;

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!command.env.contains(name) && std::ranges::count(command.unset_env, name) == 0 &&
        (command.inherits_all || is_always_inherited(name))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : command.env) {
    entries.emplace_back(name).append("=").append(value);
  }
  return entries;
}

/// A Boost.Process initializer for what it lacks: a process group, closed descriptors, default
/// signals, CPU affinity, and death with the parent.
class ChildSetup {
 public:
  explicit ChildSetup(const Command& command) : command_(command) {}

  template <typename Launcher>
  bp::error_code on_exec_setup(Launcher& /*launcher*/, const bp::filesystem::path& /*program*/,
                               const char* const*& /*arguments*/) {
    return isolate() && pin() ? bp::error_code() : bp::error_code(errno, bp::system_category());
  }

  // Boost would call exit(), and so run the parent's exit handlers in the child.
  template <typename Launcher>
  void on_exec_error(Launcher& /*launcher*/, const bp::filesystem::path& /*program*/,
                     const char* const*& /*arguments*/, const bp::error_code& /*error*/) {
    ::_exit(EXIT_FAILURE);
  }

 private:
  bool isolate() const {
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE}) {
      std::signal(signal, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    // Needs Linux 5.11; before that, culprit's own descriptors are still close-on-exec.
    ::close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC);
    return ::setpgid(0, 0) == 0 &&
           (command_.outlives_parent || ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
  }

  bool pin() const {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (const unsigned cpu : command_.cpus) {
      CPU_SET(cpu, &cpus);
    }
    return command_.cpus.empty() || ::sched_setaffinity(0, sizeof cpus, &cpus) == 0;
  }

  const Command& command_;
};

int launch(const Command& command, const Streams& streams) {
  const std::string& name = command.arguments.at(0);
  const auto program =
      name.find('/') == std::string::npos ? find_program(name) : std::filesystem::path(name);
  if (!program) {
    throw std::system_error(ENOENT, std::generic_category(), "cannot find " + name + " on PATH");
  }
  const std::vector<std::string> arguments(command.arguments.begin() + 1, command.arguments.end());
  boost::asio::io_context context;
  bp::posix::default_launcher launcher;
  bp::error_code error;
  const Descriptor null = Descriptor::open("/dev/null", O_RDWR);
  const auto or_null = [&](int given) { return given >= 0 ? given : null.number(); };
  const std::vector<std::string> variables = environment_for(command);
  // Not as an initializer, whose code Boost 1.81 leaves out of its headers.
  const bp::process_environment environment(variables);
  launcher.env = environment.env.data();
  auto child =
      launcher(context.get_executor(), error, program->string(), arguments, ChildSetup(command),
               bp::process_stdio{or_null(streams.in), or_null(streams.out), or_null(streams.err)},
               bp::process_start_dir(command.folder.empty() ? "." : command.folder.string()));
  if (error) {
    if (launcher.pid > 0) {
      ::waitpid(launcher.pid, nullptr, 0);
    }
    throw std::system_error(error.value(), std::generic_category(), "cannot start " + name);
  }
  // Boost's wait drops the child's CPU times, so the waiting is done here.
  child.detach();
  return launcher.pid;
}

double seconds_in(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

Command shell(const std::string& script) { return {.arguments = {"/bin/sh", "-c", script}}; }

Command strict_shell(const std::string& script) {
  return {.arguments = {"/bin/sh", "-ec", script}};
}

std::string shell_quote(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) {
    return word;
  }
  std::string quoted = "'";
  for (const char letter : word) {
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return quoted + "'";
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  // Debian keeps tools that need no root, such as mke2fs and depmod, off an ordinary user's PATH.
  const char* path = std::getenv("PATH");
  const std::string folders =
      name.find('/') != std::string::npos
          ? "."
          : std::string(path != nullptr ? path : "/usr/bin:/bin") + ":/usr/sbin:/sbin";
  const std::vector<bp::environment::key_value_pair> environment{"PATH=" + folders};
  const auto found = bp::environment::find_executable(name, environment);
  return found.empty() ? std::nullopt : std::optional(std::filesystem::absolute(found.string()));
}

std::string describe(const Exit& exit) {
  if (exit.timed_out) {
    return "timed out";
  }
  if (exit.signal != 0) {
    return "was killed by signal " + std::to_string(exit.signal) + " (" + ::strsignal(exit.signal) +
           ")";
  }
  return "exited with " + std::to_string(exit.code);
}

struct Process::State {
  int id = -1;
  Descriptor ended;
  std::chrono::steady_clock::time_point started;
  std::optional<Exit> exit;

  // The child stays a zombie until this object goes, so that its id still names only its group.
  // The C library's waitid() lacks the argument for CPU times.
  void note_exit() {
    const std::chrono::duration<double> real = std::chrono::steady_clock::now() - started;
    siginfo_t how{};
    rusage usage{};
    if (::syscall(SYS_waitid, P_PID, id, &how, WEXITED | WNOWAIT, &usage) != 0) {
      throw_errno("wait for process " + std::to_string(id));
    }
    exit = Exit{.code = how.si_code == CLD_EXITED ? how.si_status : 0,
                .signal = how.si_code == CLD_EXITED ? 0 : how.si_status,
                .real = real.count(),
                .user = seconds_in(usage.ru_utime),
                .sys = seconds_in(usage.ru_stime),
                .faults = usage.ru_minflt + usage.ru_majflt,
                .context_switches = usage.ru_nvcsw + usage.ru_nivcsw};
  }

  ~State() {
    if (id > 0) {
      ::kill(-id, SIGKILL);
      ::kill(id, SIGKILL);
      while (::waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
      }
    }
  }
};

namespace {

std::function<void(const Command&)> command_observer;

}  // namespace

void observe_commands(std::function<void(const Command&)> observer) {
  command_observer = std::move(observer);
}

Process::Process(const Command& command, const Streams& streams)
    : state_(std::make_unique<State>()) {
  if (command_observer) {
    command_observer(command);
  }
  state_->started = std::chrono::steady_clock::now();
  state_->id = launch(command, streams);
  state_->ended = Descriptor(static_cast<int>(::syscall(SYS_pidfd_open, state_->id, 0)));
  if (state_->ended.number() < 0) {
    throw_errno("watch " + command.arguments.front());
  }
}

Process::Process(Process&& other) noexcept = default;
Process& Process::operator=(Process&& other) noexcept = default;
Process::~Process() = default;

int Process::id() const { return state_->id; }

int Process::exit_descriptor() const { return state_->ended.number(); }

std::optional<Exit> Process::wait(std::chrono::milliseconds patience) {
  using std::chrono::milliseconds;
  const auto start = std::chrono::steady_clock::now();
  for (milliseconds left = patience; !state_->exit;) {
    pollfd watch{.fd = exit_descriptor(), .events = POLLIN};
    if (::poll(&watch, 1, static_cast<int>(std::clamp<long>(left.count(), 0, INT_MAX))) > 0) {
      state_->note_exit();
    }
    left = patience -
           std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - start);
    if (left.count() <= 0) {
      break;
    }
  }
  return state_->exit;
}

void Process::signal_group(int signal) { ::kill(-state_->id, signal); }

}  // namespace culprit::vm
