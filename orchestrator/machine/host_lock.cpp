#include "machine/host_lock.h"
#include "support/text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

namespace culprit::machine {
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

/// "process 123, for /home/a/.culprit"
std::string describe_holder(int process) {
  std::string words;
  try {
    words = vm::read_file(fmt::format("/proc/{}/cmdline", process));
  } catch (const std::system_error&) {
    return "a process that has just ended";
  }
  // A worker's last word is its probe's folder, two levels below the state.
  const std::size_t probes = words.rfind("/probes/");
  const std::size_t start = words.rfind('\0', probes) + 1;
  return fmt::format("process {}{}", process,
                     probes == std::string::npos
                         ? ""
                         : ", which measures for " + words.substr(start, probes - start));
}

}  // namespace

vm::Descriptor HostLock::take(const std::string& name, vm::LockMode mode) {
  vm::Descriptor file = open_lock_file(lock_folder() / ("culprit-" + name + ".lock"));
  vm::wait_for_lock(file, mode, [&](const std::vector<int>& holders) {
    waited_ = true;
    on_wait_(fmt::format("{} {}",
                         name == "gate" ? "the host goes first to" : "the " + name + " is held by",
                         holders.empty() ? "another culprit" : describe_holder(holders.front())));
  });
  return file;
}

HostLock::HostLock(const Lease& lease, OnWait on_wait) : on_wait_(std::move(on_wait)) {
  for (const std::string& resource : lease.resources) {
    held_.push_back(take(resource, vm::LockMode::Exclusive));
  }
  // Everybody queues at a gate, or builds that overlap could keep a run waiting for ever.
  const vm::Descriptor gate = take("gate", vm::LockMode::Exclusive);
  held_.push_back(take("host", lease.whole_host ? vm::LockMode::Exclusive : vm::LockMode::Shared));
  if (waited_) {
    on_wait_("");
  }
}

void log_waiting(const std::string& holder) {
  if (!holder.empty()) {
    spdlog::info("waiting: {}", support::one_line(holder));
  }
}

}  // namespace culprit::machine
