#pragma once

#include <cstddef>
#include <vector>

#include "search/infer/drift.h"
#include "search/infer/line_status.h"
#include "search/infer/noise.h"
#include "search/stats/scale.h"

namespace culprit::search {

/// A measured commit, or several in a row that have the same artifact.
struct Node {
  Position first = 0;
  Position last = 0;
  std::size_t subject = 0;
  Pooled pooled;
};

/// One metric's measurements along the line, cleared of the machine's own changes.
/// *Gap* `i` lies between the nodes `i` and `i + 1`.
struct MetricSamples {
  Scale scale;
  std::vector<Samples> subjects;
  std::vector<Samples> raw;  ///< The same, with the machine's changes left in.
  Drift drift;
  Noise noise;
  std::vector<Node> nodes;

  std::size_t gaps() const { return nodes.empty() ? 0 : nodes.size() - 1; }
  Position before(std::size_t gap) const { return nodes[gap].last; }
  Position after(std::size_t gap) const { return nodes[gap + 1].first; }
  double commits(std::size_t gap) const { return real(after(gap) - before(gap)); }
  const Samples& samples(std::size_t node) const { return subjects[nodes[node].subject]; }
};

MetricSamples read_series(const LineStatus& line, std::size_t metric);

/// How two nodes differ within the blocks that ran both, where the machine's speed cancels.
struct Paired {
  Gaussian difference;
  double pairs = 0;
};

Paired compare_in_pairs(const LineStatus& line, const MetricSamples& series, std::size_t from,
                        std::size_t to);

}  // namespace culprit::search
