#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "bench/commit_numbers.h"
#include "bench/world.h"
#include "search/planner.h"

namespace culprit::bench {

/// Plays the controller: hands the planner's tasks to a world, and its answers back.
class Driver {
 public:
  explicit Driver(World& world);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// The range ends here from now on.
  void end_at(std::size_t tip, search::CommitFacts facts = {});

  search::Answer plan();

  /// Plans and probes until the planner is done, with `workers` tasks at a time. Returns the last
  /// answer, which has tasks left only if `most_tasks` were not enough.
  search::Answer search(std::size_t workers = 1, std::size_t most_tasks = 20'000);

  void carry_out(const search::Task& task, std::size_t host = 0);

  /// The next run follows a pause, as on another night.
  void pause() { paused_ = true; }

  search::Record record;
  search::Question question;
  /// May change what a run gave, before the planner sees it.
  std::function<void(const search::Subject&, model::Observation&)> tamper;
  bool host_per_worker = false;
  double elapsed = 0;  ///< In runs.

 private:
  void build(const search::Subject& subject);
  void profile(const search::Task& task);

  World* world_;
  std::optional<search::SearchGraph> graph_;
  std::size_t blocks_ = 0;
  bool paused_ = false;
};

/// The steps, and the minor ones where nothing changed. One of the wrong sign is given backwards.
Answer answer_in(const model::Report& report, const World& world);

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
  void add(const World& world, const model::Report& report);
  double faults() const { return steps - found + wrong; }
  double found_share() const { return steps > 0 ? found / steps : 1; }
};

model::Report search_in(World& world);

/// The score of such searches on the seeds from `first_seed` on.
Score play(const Scenario& scenario, std::size_t seeds, std::size_t first_seed = 0);

}  // namespace culprit::bench
