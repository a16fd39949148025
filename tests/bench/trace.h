#pragma once

#include "bench/world.h"
#include "model/report.h"

namespace culprit::bench {

/// Like search_in(), and prints each task, the truth and the findings. Levels are in percent.
model::Report trace_search(World& world);

}  // namespace culprit::bench
