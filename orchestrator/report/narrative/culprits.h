#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "report/narrative/words.h"

namespace culprit::report {

/// The confirmed steps that one commit, or one untestable range, makes in all the metrics.
/// It points into the report that it came from.
struct Culprit {
  std::size_t number = 0;                 ///< From 1, as every format and command counts them.
  std::vector<const model::Step*> steps;  ///< Largest first; never empty.

  const model::Step& largest() const { return *steps.front(); }
  /// Worse if any metric is.
  Tone tone() const;
  /// The largest step of each metric that is swept.
  std::vector<const model::Step*> sweeps() const;
};

/// The name of a swept step's metric, without its point.
std::string swept_metric(const model::Step& step);

/// Largest first.
std::vector<Culprit> culprits_of(const model::Report& report);

/// The commit's subject, or for a range how many commits it has.
std::string title_of(const model::Report& report, const Culprit& culprit);

}  // namespace culprit::report
