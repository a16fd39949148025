#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace culprit::state {

/// Where everything is kept.
struct Folders {
  std::filesystem::path state;  ///< What only the controller touches.
  std::filesystem::path work;   ///< What workers touch too: `state`, or a folder in shared_dir.

  std::filesystem::path database() const { return state / "culprit.db"; }
  std::filesystem::path lock() const { return state / "lock"; }
  std::filesystem::path mirror() const { return work / "mirror.git"; }
  /// The commits that `check` makes of patches and of uncommitted work.
  std::filesystem::path unmerged() const { return work / "unmerged.git"; }
  std::filesystem::path artifacts() const { return work / "artifacts"; }
  std::filesystem::path builders() const { return work / "builders"; }
  std::filesystem::path prepared() const { return work / "prepared"; }

  /// Holds the probe's file, its results and its scratch space, until the results are stored.
  std::filesystem::path probe(std::int64_t id) const {
    return work / "probes" / std::to_string(id);
  }

  /// Of a build, with slot 0, or of one run.
  std::filesystem::path log(std::int64_t probe, std::int64_t slot) const {
    return work / "logs" / (std::to_string(probe) + "-" + std::to_string(slot) + ".log");
  }
};

}  // namespace culprit::state
