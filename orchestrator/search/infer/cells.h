#pragma once

#include <vector>

#include "search/infer/metric_samples.h"

namespace culprit::search {

/// Commits that no measured commit tells apart: each contains all of them or none. On a line, a
/// cell is the gap between two measured commits.
struct Cell {
  CommitSet commits;
  std::size_t count = 0;
  std::size_t active = 0;     ///< Those that are not inert.
  double weight = 0;          ///< See SearchGraph::weight().
  std::vector<bool> held_by;  ///< By node.
  /// 1 if only the new end contains it, -1 if only the old end does, and else 0: a change there
  /// has to be allowed for, but is no finding.
  int direction = 0;
  /// How much smaller a fixed cost looks here than on the main line, for a slower base.
  double dilution = 1;
  bool is_merge = false;  ///< It is one commit, and that a merge.
};

struct Cells {
  std::vector<Cell> all;
  CommitSet shared;  ///< What every measured commit contains.
};

Cells find_cells(const Trials& trials, const MetricSamples& samples);

/// The share of a cell's weight that lies in `commits`.
double share_in(const SearchGraph& graph, const Cell& cell, const CommitSet& commits);

}  // namespace culprit::search
