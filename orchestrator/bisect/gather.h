#pragma once

#include <vector>

#include "bisect/terrain.h"
#include "search/record.h"

// From the ledger to the planner's evidence.
namespace culprit::run {

/// An annotation of this topic says that the machine was left alone after the probe whose id is its
/// subject. Long gaps in time count as pauses without one.
inline constexpr auto pause_topic = "pause";

struct Gathered {
  search::Record record;
  std::vector<model::Measurement> measurements;
  std::vector<std::string> series;
  double build_seconds = 0;  ///< Medians; 0 if there is none yet.
  double run_seconds = 0;
};

/// Everything under one workload. Where the search has several, metrics are named after theirs.
Gathered gather(Lab& lab, const Terrain& terrain, const SearchSpec& spec,
                const config::Workload& workload);

}  // namespace culprit::run
