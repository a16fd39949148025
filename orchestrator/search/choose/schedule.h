#pragma once

#include <vector>

#include "search/infer/analysis.h"

/// In which order the questions about a line are taken up.
namespace culprit::search {

struct Choice {
  std::vector<model::LineProbe> probes;
  bool not_reproduced = false;
};

Choice choose_probes(const LineStatus& line, const std::vector<Analysis>& analyses);

}  // namespace culprit::search
