#include "probe/cluster_node.h"

#include <chrono>
#include <ctime>
#include <thread>

namespace culprit::probe {

SuspensionWatch::SuspensionWatch() {
  // Blocked, the signal still continues the process, and then stays pending.
  ::sigemptyset(&continued_);
  ::sigaddset(&continued_, SIGCONT);
  ::sigprocmask(SIG_BLOCK, &continued_, nullptr);
}

bool SuspensionWatch::was_suspended() const {
  const timespec at_once{};
  return ::sigtimedwait(&continued_, nullptr, &at_once) == SIGCONT;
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
