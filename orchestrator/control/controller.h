#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "control/executor.h"
#include "state/searches.h"
#include "state/session.h"

namespace culprit::control {

/// Decides what to measure next, from the results so far.
class Strategy {
 public:
  virtual ~Strategy() = default;
  /// At most `slots` requests. None, with none pending, ends the work. A run may name targets that
  /// are not built yet: they are then built first and this is asked again, so it must look out for
  /// those that turn out broken.
  virtual std::vector<state::ProbeRequest> next(const std::vector<state::ProbeRequest>& pending,
                                                std::size_t slots) = 0;
  /// Called a few times a second while probes are under way.
  virtual void while_waiting() {}
  /// The search whose cost its probes are, if any.
  virtual std::optional<state::SearchId> search() const { return std::nullopt; }
};

/// For one call of drive(). At the time limit, whatever is under way is stopped.
struct Limits {
  std::optional<std::chrono::milliseconds> time;
  std::optional<std::size_t> runs;
  /// The first wait for a host that has failed; later ones are longer.
  std::chrono::milliseconds pause = std::chrono::seconds(1);
};

/// A probe under way.
struct Activity {
  std::string what;
  std::string waits_for;  ///< Empty if it is at work.
  double seconds = 0;
};

/// Called a few times a second.
using Watcher = std::function<void(const std::vector<Activity>&)>;

enum class Ending { Finished, OutOfBudget };

/// Carries out a strategy's requests, storing each result before anything acts on it. It begins
/// with what an earlier controller left. Throws Interrupted, model::HostError or model::InputError,
/// with no worker left and no result lost.
Ending drive(state::Session& session, Executor& executor, Strategy& strategy,
             const Limits& limits = {}, const Watcher& watcher = {});

/// drive(), with all but the strategy and the limits chosen.
using Drive = std::function<Ending(Strategy&, const Limits&)>;

/// What the controller of another process has under way.
std::vector<Activity> activities_in(const state::State& state);

}  // namespace culprit::control
