#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

#include "vm/host/bounded_text.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::vm {
namespace {

/// One of a child's output streams.
class CapturedStream {
 public:
  CapturedStream(std::size_t limit, std::optional<BoundedLog>& log) : text_(limit), log_(log) {
    ::fcntl(pipe_.read_end.number(), F_SETFL, O_NONBLOCK);
  }

  int child_end() const { return pipe_.write_end.number(); }
  int our_end() const { return pipe_.read_end.number(); }
  const BoundedText& text() const { return text_; }

  /// Bounded, so that a child that never stops printing cannot keep us from its deadline.
  void drain() {
    constexpr int max_chunks = 32;
    std::array<char, 65536> chunk;
    for (int i = 0; i < max_chunks; ++i) {
      const ssize_t count = ::read(our_end(), chunk.data(), chunk.size());
      if (count <= 0) {
        return;
      }
      const std::string_view bytes(chunk.data(), static_cast<std::size_t>(count));
      text_.append(bytes);
      if (log_) {
        log_->append(bytes);
      }
    }
  }

 private:
  Pipe pipe_ = Pipe::open();
  BoundedText text_;
  std::optional<BoundedLog>& log_;
};

/// A file in memory rather than a pipe: the child may read as little of it as it likes.
Descriptor input_holding(std::string_view bytes) {
  if (bytes.empty()) {
    return {};
  }
  Descriptor file(::memfd_create("input", MFD_CLOEXEC));
  file.write(bytes);
  ::lseek(file.number(), 0, SEEK_SET);
  return file;
}

}  // namespace

Output run(const Command& command, const Capture& capture) {
  using std::chrono::milliseconds;
  std::optional<BoundedLog> log;
  if (capture.log) {
    log.emplace(*capture.log, capture.limit);
  }
  CapturedStream out(capture.limit, log);
  CapturedStream err(capture.limit, log);
  const Descriptor input = input_holding(capture.input);
  Process child(command, {.in = input.number(), .out = out.child_end(), .err = err.child_end()});

  const auto start = std::chrono::steady_clock::now();
  auto last_heard = start;
  bool timed_out = false;
  std::optional<Exit> exit;
  while (!exit) {
    int patience = -1;
    for (const auto& [allowed, since] :
         {std::pair(capture.timeout, start), std::pair(capture.silence, last_heard)}) {
      if (allowed && !timed_out) {
        const auto spent =
            std::chrono::floor<milliseconds>(std::chrono::steady_clock::now() - since);
        patience = static_cast<int>(
            std::clamp<long>((*allowed - spent).count(), 0, patience < 0 ? INT_MAX : patience));
      }
    }
    std::array<pollfd, 3> watched{{{.fd = out.our_end(), .events = POLLIN},
                                   {.fd = err.our_end(), .events = POLLIN},
                                   {.fd = child.exit_descriptor(), .events = POLLIN}}};
    if (::poll(watched.data(), watched.size(), patience) > 0) {
      last_heard = std::chrono::steady_clock::now();
    }
    exit = child.wait(milliseconds(0));
    if (!exit && patience == 0) {
      timed_out = true;
      child.signal_group(SIGKILL);
    }
    out.drain();
    err.drain();
  }
  if (log) {
    log->finish();
  }
  exit->timed_out = timed_out;
  return {.exit = *exit,
          .out = out.text().text(),
          .err = err.text().text(),
          .truncated = out.text().truncated() || err.text().truncated()};
}

}  // namespace culprit::vm
