#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "state/lab.h"

namespace culprit::run {

/// A column of a comparison: a revision or a ready-made artifact, in one variant.
struct Entrant {
  std::string name;  ///< As the user typed it.
  std::string label;
  Target target;
};

/// What a comparison measures.
struct Lineup {
  /// Variant by variant, and within each in the order of the command line.
  std::vector<Entrant> entrants;
  std::size_t subjects = 0;  ///< How many entrants each variant has.
  std::vector<std::string> workloads;
};

/// Resolves revisions and takes ready-made artifacts into the cache. No `variants` or no
/// `workloads` means all that the config has. Throws model::InputError.
Lineup line_up(Lab& lab, const std::vector<std::string>& names, std::vector<std::string> variants,
               std::vector<std::string> workloads);

const Series& series_under(Lab& lab, const Entrant& entrant, const std::string& workload);

/// Equal for entrants whose runs of this workload cannot be told apart.
std::string identity_of(Lab& lab, const Entrant& entrant, const std::string& workload);

}  // namespace culprit::run
