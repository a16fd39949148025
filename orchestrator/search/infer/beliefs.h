#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "search/infer/cells.h"

namespace culprit::search {

/// A cell in which a change may lie.
struct Place {
  std::size_t cell = 0;
  double chance = 0;
  double nameable = 0;  ///< The chance that it lies here, and is large enough to name a commit for.
  double step = 0;      ///< The chance that it lies here, and is a step or masks one.
  double size = 0;      ///< If it lies here.
};

/// One change of level, and where it may lie.
struct Change {
  std::vector<Place> places;  ///< Likeliest first; never empty.
  Gaussian size;              ///< At the likeliest place.
  double chance = 0;          ///< That it is there at all.
  double step = 0;            ///< That it is a step between the ends.
  double entropy = 0;         ///< Of all that is open about it, short of splitting a cell.
  std::vector<double> repeat_information;  ///< By node: what one more run would tell of that.
};

/// The chance that a cell holds a step which the likeliest fit lacks, or takes for less.
struct Doubt {
  std::size_t cell = 0;
  std::optional<std::size_t> change;  ///< Empty if the fit has nothing there.
  double plain = 0;                   ///< A step that more runs would show.
  double masked = 0;                  ///< A step that only a split would show.
  double size = 0;
  std::vector<double> settled_by_repeat;  ///< By node: the share of `plain` that a run settles.
  bool splits = true;                     ///< False if it is of two steps in different cells.
};

/// What one metric's measurements say. A commit's level is taken to be the sum of the changes in
/// the cells that it contains, seen through its build's jitter and its runs' noise.
struct Beliefs {
  double jitter = 0;
  double steps = 0;               ///< How many a range like this one holds.
  std::vector<double> step_odds;  ///< By cell, before any run.
  std::vector<Change> changes;
  std::vector<Doubt> doubts;
  std::vector<Gaussian> levels;  ///< By node, without jitter.
  std::vector<double> outlier;   ///< By node: the chance that the fit takes its runs for outliers.
  /// By cell: the chance of a change to name, over all backgrounds and wary of jitter.
  std::vector<double> nameable;
  /// The sum of the changes in these commits.
  std::function<Gaussian(const CommitSet&)> sum_over;
};

/// The result refers to `trials` and `cells.all`.
Beliefs infer_beliefs(const Trials& trials, const MetricSamples& samples, const Cells& cells);

bool same_size(double one, double other);

/// From 1, for a change that the jitter of a few builds could fake, to 0.
double likeness_to_jitter(double size);

}  // namespace culprit::search
