#pragma once

#include <csignal>
#include <filesystem>
#include <optional>
#include <string>

#include "build/artifact_cache.h"

// What a worker has to allow for on a node of a cluster.
namespace culprit::probe {

/// Notices that this process was stopped and continued, as a scheduler does to suspend a job.
class SuspensionWatch {
 public:
  /// Must be made before any other thread.
  SuspensionWatch();

  /// Since the last call.
  bool was_suspended() const;

 private:
  sigset_t continued_{};
};

/// Waits for as long as NFS can hide a folder that another node has just made.
std::optional<std::filesystem::path> await_artifact(const build::ArtifactCache& cache,
                                                    const std::string& digest);

}  // namespace culprit::probe
