#pragma once

#include <cstddef>
#include <vector>

#include "search/infer/analysis.h"

namespace culprit::search {

/// Nodes of the main line between which the level moves by the threshold or more, with no step to
/// blame.
struct Creep {
  std::size_t from = 0;
  std::size_t to = 0;
  /// False while the machine moves and no interleaved runs of the two have borne it out.
  bool certain = true;
};

std::vector<Creep> find_creeps(const Analysis& analysis);

}  // namespace culprit::search
