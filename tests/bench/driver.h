#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "bench/world.h"
#include "model/evidence.h"
#include "model/finding.h"
#include "model/policy.h"

namespace culprit::bench {

/// Plays the controller: hands the planner's probes to a world, and its answers back.
class Driver {
 public:
  explicit Driver(World& world);

  /// Plans and probes until the planner is done, with `workers` probes at a time. Returns the last
  /// plan, which has probes left only if `most_probes` were not enough.
  model::LinePlan search(std::size_t workers = 1, std::size_t most_probes = 20'000);

  void carry_out(const model::LineProbe& probe, std::size_t host = 0);

  /// The next run follows a pause, as on another night.
  void pause() { paused_ = true; }

  model::Evidence evidence;
  model::Policy policy;
  /// May change what a run gave, before the planner sees it.
  std::function<void(model::Observation&)> tamper;
  bool host_per_worker = false;
  double elapsed = 0;  ///< In runs.

 private:
  World* world_;
  std::size_t blocks_ = 0;
  bool paused_ = false;
};

/// The steps whose direction is right, and any step, minor ones too, where nothing changed.
Answer answer_in(const model::LineFindings& findings, const World& world);

/// Sums over searches.
struct Score {
  double searches = 0;
  double steps = 0;
  double found = 0;  ///< Pinned as tightly as the broken commits allow.
  double wrong = 0;  ///< Reported where no step is.
  double builds = 0;
  double runs = 0;
  double cost = 0;
  double intervals = 0;
  double covered = 0;  ///< Intervals that hold the true size.

  void add(const World& world, const Answer& answer);
  void add(const World& world, const model::LineFindings& findings);
  double found_share() const { return steps > 0 ? found / steps : 1; }
};

/// The planner's score on the seeds from `first_seed` on.
Score play(const Scenario& scenario, std::size_t seeds, std::size_t first_seed = 0);

}  // namespace culprit::bench
