#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/metric.h"
#include "model/result.h"

namespace culprit::model {

/// A place between the ends of a search, counted in commits; 0 is the old end.
using Position = std::size_t;

/// One attempt to run the workload. Faults of the host are left out.
struct Observation {
  std::size_t block = 0;          ///< Equal for runs made back to back by one probe.
  std::size_t host = 0;           ///< Equal for runs on one node.
  std::size_t builds_before = 0;  ///< How many builds had been made by then.
  bool after_pause = false;       ///< The machine was left alone before it, as between nights.
  std::optional<Outcome> failure;
  std::vector<std::optional<double>> values;  ///< By metric; empty after a failure.
};

enum class BuildState {
  Built,
  Broken,   ///< Does not build, for certain.
  Skipped,  ///< A person, or exit 125, ruled it out.
};

}  // namespace culprit::model
