#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "build/artifact_cache.h"

// What a worker has to allow for on a node of a cluster.
namespace culprit::probe {

/// Notices that this process was suspended: by signals, or without any by freezing its cgroup.
class SuspensionWatch {
 public:
  /// Must be made before any other thread.
  SuspensionWatch();

  /// Since the last call.
  bool was_suspended();

 private:
  void note_time();

  sigset_t continued_{};
  std::mutex mutex_;
  std::chrono::steady_clock::time_point last_seen_ = std::chrono::steady_clock::now();
  bool time_jumped_ = false;
  std::jthread watcher_;
};

/// Waits for as long as NFS can hide a folder that another node has just made.
std::optional<std::filesystem::path> await_artifact(const build::ArtifactCache& cache,
                                                    const std::string& digest);

}  // namespace culprit::probe
