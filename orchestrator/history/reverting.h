#pragma once

#include <vector>

#include "history/repository.h"

// Where a change can be reverted, found without a checkout.
namespace culprit::history {

/// A commit between `after` and `tip`, as late as halving finds, on which all that changed from
/// `before` to `after` reverts without a conflict. At worst that is `after` itself.
model::CommitId latest_that_reverts(const Repository& repository, const model::CommitId& before,
                                    const model::CommitId& after, const model::CommitId& tip);

/// The commits between `after` and `tip` that change a file of that change again, oldest first.
/// None if there are more than `most`, or if one is a merge.
std::vector<model::CommitId> commits_built_on(const Repository& repository,
                                              const model::CommitId& before,
                                              const model::CommitId& after,
                                              const model::CommitId& tip, std::size_t most);

}  // namespace culprit::history
