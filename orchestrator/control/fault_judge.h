#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "probe/probe.h"
#include "state/session.h"

namespace culprit::control {

/// Tells a commit's failures from the host's. Where nothing succeeds for a while, it asks for a
/// control: the same work on a commit where it has passed. If controls fail too, that is an outage.
class FaultJudge {
 public:
  explicit FaultJudge(state::Session& session) : session_(session) {}

  /// Before a result is stored: a fault of the host that a commit could cause, as by exhausting
  /// memory, becomes the commit's failure when it repeats.
  void assign_fault(const probe::Probe& probe, std::size_t slot, probe::Result& result);
  /// After the result of `work`, on one target, is stored. On an outage, the failures since the
  /// last success are struck out.
  void note_stored(const state::ProbeRequest& work, bool is_control);

  /// The control that a streak of failures calls for.
  std::optional<state::ProbeRequest> control_due() const;
  /// The control that has to pass before a build that failed is tried again.
  std::optional<state::ProbeRequest> control_before(const state::ProbeRequest& request) const;

  /// Set once trying again is pointless: what went wrong.
  const std::optional<std::string>& host_failure() const { return host_failure_; }
  /// How long to let the host recover, in units of Limits::pause; asking resets it.
  int take_pause() { return std::exchange(pause_, 0); }

 private:
  /// The failures of this kind of work since it last succeeded, oldest first.
  std::vector<const db::Attempt*> streak_of(const state::ProbeRequest& work) const;
  std::optional<state::ProbeRequest> control_for(const state::ProbeRequest& work) const;
  std::size_t controls_that_prove_outage(const state::ProbeRequest& work) const;

  state::Session& session_;
  std::map<std::string, int> host_faults_;  ///< In a row, by key and commit.
  std::set<std::string> reassigned_;        ///< Likewise, since anything last succeeded.
  std::optional<state::ProbeRequest> last_failed_;
  std::size_t failed_controls_ = 0;
  std::optional<std::string> host_failure_;
  int pause_ = 0;
};

}  // namespace culprit::control
