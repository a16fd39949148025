#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "search/infer/beliefs.h"

namespace culprit::search {

/// Two builds with the same settings, of which `before` is the ancestor.
struct Bracket {
  Subject before;
  Subject after;
};

/// A change that is likely enough to be a step to be bisected.
struct StepCandidate {
  std::size_t index = 0;  ///< Into Beliefs::changes.
  const Change* change = nullptr;
  bool regression = false;
  double magnitude = 0;  ///< As a log ratio.
  bool asked = true;     ///< Not left out by `only` or `top`.
  /// The commits to compare, once no more can be learned of where it lies.
  std::optional<Bracket> bracket;
  double confidence = 0;  ///< That the bracket holds it.
  bool paired = false;    ///< Interleaved runs of the bracket show it.
  bool named = false;
  bool rounded = false;  ///< The turn of a last digit could make it, so it is not bisected.
};

/// All that is inferred about one metric. Its parts refer to each other, so it stays in place.
struct Analysis {
  Analysis(const Trials& tried, std::size_t number);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Trials& trials;
  std::size_t metric;
  bool searched;
  double risk;  ///< The chance of error that the policy allows this metric.
  MetricSamples samples;
  Cells cells;
  Beliefs beliefs;
  std::vector<StepCandidate> candidates;
  /// Smaller changes cannot be among the `top`.
  double least_magnitude = 0;

  const Cell& cell(const Place& place) const { return cells.all[place.cell]; }
  /// Whether a change of this size in the cell makes the new end worse.
  bool is_regression(const Cell& where, double size) const {
    return samples.scale.is_regression(where.direction < 0 ? -size : size);
  }
  bool only_allows(bool regression) const;
  /// The chance that the change lies in these commits.
  double chance_in(const Change& change, const CommitSet& commits) const;
  /// How two nodes differ, by their own runs alone.
  Gaussian measured(const Node& from, const Node& to) const;
  /// The level on the far side of a change in the cell.
  double level_after(const Cell& where) const {
    return beliefs.levels[std::ranges::find(where.held_by, true) - where.held_by.begin()].mean;
  }
  /// What the changes other than `own` add between two commits.
  double others_between(const Change& own, Index before, Index after) const;
  /// The half width of an interval that misses with the chance `miss`.
  double margin(double variance, double miss) const;
  /// One pair will do until runs of one build are seen to differ by a step's size. Then the order
  /// of runs, or a second mode, may be what a pair shows.
  std::size_t pairs_to_name() const;
  /// About how many runs tell two levels `size` apart, with an error of `miss`.
  double runs_to_tell(double size, double miss) const {
    return -2 * std::log(miss) * square(samples.noise.sigma / size);
  }
};

using Analyses = std::deque<Analysis>;

/// One analysis for each metric.
Analyses analyse(const Trials& trials);

/// The builds that measure the switch of settings before span `span` of the main line: one commit
/// under both. Empty if neither commit at the switch can be measured so.
std::optional<Bracket> switch_bracket(const Trials& trials, std::size_t span);

}  // namespace culprit::search
