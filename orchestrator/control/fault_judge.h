#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "probe/probe.h"

namespace culprit::run {

/// Decides whose fault it is when the host seems to fail. It is the host's until it has repeated on
/// one commit both before and after the same work passed on a commit known to be good.
class FaultJudge {
 public:
  /// Hears each result before it is stored, and may rewrite its outcome.
  void hear(const Probe& probe, std::size_t slot, Result& result);

  /// The work that keeps failing, if the same should now be tried on a good commit.
  const std::optional<Order>& wants_control_for() const { return suspect_; }
  /// Tells which probe is that trial, or that no commit is known to be good.
  void set_control(std::optional<db::Id> probe);

  /// Set once trying again is pointless: what went wrong.
  const std::optional<std::string>& host_failure() const { return host_failure_; }

  /// How long to let the host recover; asking resets it.
  std::chrono::seconds take_pause() { return std::exchange(pause_, {}); }

 private:
  void hear_control(Result& result);

  std::map<std::string, int> strikes_;
  std::set<std::string> guilty_;
  std::optional<Order> suspect_;
  std::string suspect_name_;
  std::optional<db::Id> control_;
  std::optional<std::string> host_failure_;
  std::chrono::seconds pause_{};
};

}  // namespace culprit::run
