#include "probe/cluster_node.h"

#include <chrono>
#include <ctime>
#include <thread>
#include <utility>

namespace culprit::probe {

SuspensionWatch::SuspensionWatch() {
  // Blocked, the signal still continues the process, and then stays pending.
  ::sigemptyset(&continued_);
  ::sigaddset(&continued_, SIGCONT);
  ::sigprocmask(SIG_BLOCK, &continued_, nullptr);
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      note_time();
    }
  });
}

void SuspensionWatch::note_time() {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  time_jumped_ =
      now - std::exchange(last_seen_, now) > std::chrono::milliseconds(1500) || time_jumped_;
}

bool SuspensionWatch::was_suspended() {
  note_time();
  const timespec at_once{};
  const bool was_continued = ::sigtimedwait(&continued_, nullptr, &at_once) == SIGCONT;
  const std::scoped_lock lock(mutex_);
  return std::exchange(time_jumped_, false) || was_continued;
}

std::optional<std::filesystem::path> await_artifact(const build::ArtifactCache& cache,
                                                    const std::string& digest) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(90);
  while (!cache.find(digest) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  return cache.find(digest);
}

}  // namespace culprit::probe
