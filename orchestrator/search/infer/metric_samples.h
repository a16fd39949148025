#pragma once

#include <cstddef>
#include <vector>

#include "search/infer/drift.h"
#include "search/infer/noise.h"
#include "search/infer/trials.h"
#include "search/stats/scale.h"

namespace culprit::search {

/// A measured commit.
struct Node {
  const Trial* trial = nullptr;
  Pooled pooled;
  /// Equal for nodes whose levels can be compared: no switch of build settings lies between them.
  std::size_t zone = 0;
};

/// One metric's measurements, cleared of the machine's own changes.
struct MetricSamples {
  Scale scale;
  std::vector<Samples> artifacts;
  std::vector<Samples> raw;  ///< The same, with the machine's changes left in.
  Drift drift;
  Noise noise;
  std::vector<Node> nodes;             ///< By commit.
  std::vector<std::size_t> main_line;  ///< The nodes on it, from the old end to the new.

  const Samples& of(const Node& node) const { return artifacts[node.trial->artifact]; }
  const Node* find(const Subject& subject) const;
  /// The level that a quarter of the runs reach or beat.
  double good_quartile(Samples runs) const;
  /// Commits with the same artifact count once: they tell nothing of the jitter between builds.
  std::size_t distinct_builds() const;
};

MetricSamples read_samples(const Trials& trials, std::size_t metric, const model::Metric& rules);

/// How two nodes differ within the blocks that ran both, where the machine's speed cancels.
struct Paired {
  Gaussian difference;
  double pairs = 0;
};

Paired compare_in_pairs(const Trials& trials, const MetricSamples& samples, const Node& from,
                        const Node& to);

}  // namespace culprit::search
