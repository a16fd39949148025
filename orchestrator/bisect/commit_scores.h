#pragma once

#include <span>
#include <vector>

#include "history/repository.h"
#include "model/function_cost.h"
#include "search/record.h"

namespace culprit::bisect {

/// Two commits' profiles, on one scale.
struct ProfileChange {
  model::CommitId before_commit;
  model::CommitId after_commit;
  model::FunctionCosts before;
  model::FunctionCosts after;
};

/// Those of `commits` that touch code which ran, likeliest first: by how much that code's cost
/// moved.
std::vector<search::Hint> hints_among(const history::Repository& repository,
                                      std::span<const model::CommitId> commits,
                                      const ProfileChange& change);

}  // namespace culprit::bisect
