#pragma once

#include <optional>
#include <string>
#include <vector>

#include "state/results.h"

namespace culprit::state {

/// A run, and the name of what it measured.
struct NamedRun {
  std::string name;
  const Run* run = nullptr;
};

/// One metric of some runs, as figures that may be compared.
struct Figures {
  std::string unit;
  std::vector<std::optional<double>> values;  ///< By run.
  std::vector<std::string> why_none;          ///< Likewise; empty for a failed run.
  std::map<int, double> last_digits;

  /// Tells the metric how its figures are printed.
  void describe(model::Metric& metric) const {
    metric.unit = unit;
    metric.last_digits = last_digits;
  }
};

/// A figure of another shape than most have is none. Throws model::InputError, quoting both, if a
/// searched metric has that other shape in all of several runs of one name.
Figures figures_of(const std::vector<NamedRun>& runs, const config::Workload& workload,
                   std::size_t metric);

}  // namespace culprit::state
