#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "report/graph/axis.h"
#include "report/narrative/words.h"

namespace culprit::report {

/// One metric over the commits, as the terminal graph, the SVG and the page all draw it.
struct Staircase {
  struct Spot {
    double position = 0;
    double value = 0;
  };
  struct Riser {
    Extent extent;
    double at = 0;      ///< Where it is drawn. The steps of one merge stand side by side.
    double before = 0;  ///< These two are on the line.
    double after = 0;
    std::size_t culprit = 0;  ///< Its number.
    std::string size;         ///< Such as "+38.0%".
    Tone tone = Tone::Neutral;
  };
  struct Shade {
    Extent extent;
    std::string label;
  };

  model::Metric metric;
  model::Position last = 1;
  std::vector<Spot> runs;
  std::vector<Spot>
      line;  ///< The fitted level; upright at steps, and between neighbouring commits.
  std::vector<model::Position> shared;  ///< These have a level by the runs of an identical build.
  std::vector<Riser> risers;            ///< Largest first.
  std::vector<Shade> broken;
  std::vector<Shade> undecided;
  double low = 0;  ///< The values shown. Far outliers lie outside, and are drawn at the edge.
  double high = 1;
  bool logarithmic = false;

  bool empty() const { return runs.empty() && line.empty(); }
  /// From 0 at `low` to 1 at `high`, and never outside.
  double height_of(double value) const;
  double value_at(double height) const;
};

Staircase staircase_of(const model::Report& report, const model::MetricReport& metric);

/// The metric with the largest step, or else the first. Null if there is none.
const model::MetricReport* leading_metric(const model::Report& report);

}  // namespace culprit::report
