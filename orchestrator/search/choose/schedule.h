#pragma once

#include <vector>

#include "search/checks.h"
#include "search/infer/analysis.h"

/// In which order the open questions are taken up.
namespace culprit::search {

struct Choice {
  std::vector<Task> tasks;
  bool idle = false;  ///< Nothing is left to do, and nothing is under way.
  bool not_reproduced = false;
};

Choice choose_tasks(const Trials& trials, const Analyses& analyses, const Checks& checks);

}  // namespace culprit::search
