#include "vm/session/progress.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace culprit::vm {

using std::chrono::milliseconds;

Progress::Progress(milliseconds timeout, milliseconds boot_timeout)
    : timeout_(timeout), boot_timeout_(boot_timeout), deadline_(boot_timeout) {}

void Progress::feed(std::string_view bytes) {
  for (const Stage stage : channel_.feed(bytes)) {
    // A launch line that was typed twice finds no session the second time.
    if (stage != Stage::NoDisk || stage_ == Stage::Boot) {
      enter(stage);
    }
  }
}

void Progress::enter(Stage stage) {
  stage_ = stage;
  place_ += stage == Stage::NextWorkload ? 1 : 0;
  if (stage <= Stage::NoDisk) {
    return;
  }
  // Moving gigabytes can outlast a boot, and a short workload's timeout says nothing about it.
  const milliseconds allowed = runs_workload(stage) ? timeout_ : std::max(timeout_, boot_timeout_);
  deadline_ = stage == Stage::Shell ? milliseconds::max() : elapsed() + allowed;
}

std::string Progress::moment() const {
  return is_up() ? fmt::format("during {}", describe(stage_)) : "while booting";
}

milliseconds Progress::elapsed() const {
  return std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - start_);
}

SessionResult Progress::timed_out() const {
  if (is_up()) {
    return {.outcome = Outcome::Timeout, .reason = timeout_reason(stage_, timeout_)};
  }
  return {.outcome = Outcome::Boot,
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
