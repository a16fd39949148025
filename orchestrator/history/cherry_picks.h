#pragma once

#include "history/repository.h"

namespace culprit::history {

/// Whether two commits are copies of one change: their patches are equal, as `git cherry` judges
/// that, or the message of one gives the other's full hash, as those of backports do.
bool is_same_change(const Repository& repository, const model::CommitId& one,
                    const model::CommitId& other);

}  // namespace culprit::history
