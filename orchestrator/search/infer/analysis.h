#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "search/infer/line_status.h"
#include "search/infer/metric_samples.h"
#include "search/infer/posterior.h"
#include "search/infer/priors.h"

namespace culprit::search {

/// The chances of error that the policy allows one metric.
struct Risks {
  double naming = 0;   ///< A step is named once it is no likelier than this to be wrong.
  double aim = 0;      ///< It is worked on until this, since a search names several.
  double missing = 0;  ///< A gap is left alone once it is no likelier than this to hold a step.
};

/// Neighbouring gaps that between them hold, or may hold, one step.
struct StepCandidate {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t likeliest = 0;
  double chance = 0;    ///< That there is a step that counts.
  double size = 0;      ///< As a level.
  bool pinned = false;  ///< Nothing in the likeliest gap can be tested.
  bool paired = false;  ///< Interleaved runs of that gap's two ends show the step.
  bool named = false;
  bool asked = true;  ///< Not left out by `only` or `top`.
};

/// All that is inferred about one metric.
struct Analysis {
  std::size_t metric = 0;
  bool searched = false;
  Risks risks;
  MetricSamples series;
  Priors priors;
  Posterior posterior;
  std::vector<Pooled> own;          ///< By node: its runs that agree with the fit.
  std::vector<Gaussian> from_past;  ///< By node: its level, by itself and the older nodes.
  std::vector<Gaussian> from_future;
  std::vector<Gaussian> smoothed;  ///< By node: its level, by all nodes.
  std::vector<StepCandidate> leads;

  /// The change across the gaps `first` to `last`, judged by what lies outside them.
  Gaussian change_across(std::size_t first, std::size_t last) const;
  /// The change from end to end, by the runs of the ends alone.
  Gaussian total() const;
  /// The half width of an interval that misses with the chance `risk`.
  double margin(double variance, double risk) const;
  /// One pair will do until runs of one build are seen to differ by a step's size. Then the order
  /// of runs, or a second mode, may be what a pair shows.
  std::size_t pairs_to_name() const;
  /// The chance that the gap holds a step that counts, or several.
  double suspicion(std::size_t gap) const;
};

/// One analysis for each metric.
std::vector<Analysis> analyse(const LineStatus& line);

}  // namespace culprit::search
