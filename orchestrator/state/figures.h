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
};

/// A figure of another shape than most have is none. Throws model::InputError, quoting both, if a
/// searched metric has that other shape in all of several runs of one name.
Figures figures_of(const std::vector<NamedRun>& runs, const config::Workload& workload,
                   std::size_t metric);

}  // namespace culprit::state
