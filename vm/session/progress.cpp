#include "vm/session/progress.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace culprit::vm {

using std::chrono::milliseconds;

Progress::Progress(const Job& job, milliseconds boot_timeout, const TimingHooks& hooks)
    : job_(job), boot_timeout_(boot_timeout), hooks_(hooks), deadline_(boot_timeout) {}

Progress::~Progress() { enter({}); }

void Progress::feed(std::string_view bytes) {
  for (const std::string& stage : channel_.feed(bytes)) {
    // A launch line that was typed twice finds no job the second time.
    if (stage != "no-disk" || stage_.empty()) {
      enter(stage);
    }
  }
}

void Progress::enter(const std::string& stage) {
  if (stage_ == "command" && hooks_.on_end) {
    hooks_.on_end();
  }
  stage_ = stage;
  if (stage == "command" && hooks_.on_start) {
    hooks_.on_start();
  }
  if (stage == "no-disk") {
    return;
  }
  const bool is_workload = stage == "prepare" || stage == "setup" || stage == "warm-up" ||
                           stage == "command" || stage == "check";
  // Moving gigabytes can outlast a boot, and a short workload's timeout says nothing about it.
  const milliseconds allowed = is_workload ? job_.timeout : std::max(job_.timeout, boot_timeout_);
  deadline_ = stage == "shell" ? milliseconds::max() : elapsed() + allowed;
}

bool Progress::is_up() const {
  return !stage_.empty() && stage_ != "no-disk" && stage_ != "devices";
}

std::string Progress::moment() const {
  return is_up() ? "during " + name_of_stage(stage_) : "while booting";
}

milliseconds Progress::elapsed() const {
  return std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - start_);
}

JobResult Progress::timed_out() const {
  if (is_up()) {
    return {.ending = Ending::TimedOut, .reason = timeout_reason(stage_, job_.timeout)};
  }
  return {.ending = Ending::BootFailed,
          .reason = fmt::format("the machine did not come up within {:g} s",
                                std::chrono::duration<double>(boot_timeout_).count())};
}

std::string read_available(int descriptor) {
  pollfd watch{.fd = descriptor, .events = POLLIN};
  if (::poll(&watch, 1, 0) <= 0) {
    return {};
  }
  std::string bytes(std::size_t{1} << 16U, '\0');
  const ssize_t count = ::read(descriptor, bytes.data(), bytes.size());
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

}  // namespace culprit::vm
