#pragma once

#include "search/infer/analysis.h"

namespace culprit::search {

Level level_of(const Analysis& analysis, const Node& node);

}  // namespace culprit::search
