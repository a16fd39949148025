#include "probe/host_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <set>

#include "support/digest.h"

namespace culprit::run {
namespace {

std::filesystem::path lock_folder() {
  if (const char* chosen = std::getenv("CULPRIT_LOCK_DIR")) {
    return chosen;
  }
  // The same for root and for other users, who may write to /run/lock on some systems only.
  struct stat folder{};
  const bool open_to_all = ::stat("/run/lock", &folder) == 0 && (folder.st_mode & S_IWOTH) != 0 &&
                           ::access("/run/lock", W_OK) == 0;
  return open_to_all ? "/run/lock" : "/tmp";
}

vm::Descriptor open_lock_file(const std::filesystem::path& path) {
  // Linux refuses O_CREAT on another user's file in a sticky folder, even if it exists.
  const vm::Descriptor created(::open(path.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0444));
  if (created.number() >= 0) {
    ::fchmod(created.number(), 0444);
  }
  return vm::Descriptor::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

}  // namespace

void HostLock::take(const std::string& name, int mode) {
  const auto path = lock_folder() / ("culprit-" + name + ".lock");
  held_.push_back(open_lock_file(path));
  while (::flock(held_.back().number(), mode) != 0) {
    if (errno != EINTR) {
      vm::throw_errno("lock " + path.string());
    }
  }
}

void HostLock::take_host(int mode) {
  // Everybody queues at a gate, or builds that overlap could keep a run waiting for ever.
  HostLock gate;
  gate.take("gate", LOCK_EX);
  take("host", mode);
}

HostLock HostLock::for_building() {
  HostLock lock;
  lock.take_host(LOCK_SH);
  return lock;
}

HostLock HostLock::for_running(const config::Machine& machine) {
  HostLock lock;
  if (machine.kind == config::MachineKind::Command) {
    lock.take("rig-" + support::digest_of_bytes(machine.rig.run), LOCK_EX);
  }
  for (const unsigned cpu : std::set(machine.pin.begin(), machine.pin.end())) {
    lock.take("cpu" + std::to_string(cpu), LOCK_EX);
  }
  const bool undisturbed = machine.clock == config::Clock::Instructions || !machine.pin.empty() ||
                           machine.kind == config::MachineKind::Command;
  lock.take_host(undisturbed ? LOCK_SH : LOCK_EX);
  return lock;
}

}  // namespace culprit::run
