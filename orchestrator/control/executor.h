#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "probe/probe.h"

namespace culprit::control {

/// Starts `culprit worker FOLDER` somewhere, and tells when it has ended. Results come as files.
class Executor {
 public:
  struct Ended {
    db::Id probe = 0;
    std::string trouble;  ///< What is known of why, should results turn out to be missing.
  };

  virtual ~Executor() = default;

  /// The probe's file is in `folder`. Throws model::HostError or model::InputError.
  virtual void start(const probe::Probe& probe, const std::filesystem::path& folder) = 0;

  /// For a probe of an earlier controller. True: it is still under way, and wait() will report it.
  /// False: nothing of it runs any more.
  virtual bool adopt(const probe::Probe& probe, const std::filesystem::path& folder) = 0;

  /// Returns early when a probe ends or a signal arrives.
  virtual std::vector<Ended> wait(std::chrono::milliseconds patience) = 0;

  /// Empty unless the probe has yet to start, or is paused.
  virtual std::string why_waiting(db::Id /*probe*/) const { return {}; }
  /// Ends every probe.
  virtual void stop_all() = 0;
};

/// The running program, by a path that still works if an upgrade has replaced its file.
std::filesystem::path own_program();

}  // namespace culprit::control
