#pragma once

#include <vector>

#include "history/repository.h"

namespace culprit::history {

/// All that the new end contains and the old end lacks, in no particular order.
std::vector<model::CommitId> commits_in(const Repository& repository, const Range& range);

}  // namespace culprit::history
