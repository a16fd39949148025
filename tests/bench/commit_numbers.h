#pragma once

#include <cstddef>

#include "model/commit.h"

namespace culprit::bench {

/// A world's commits are numbers, which these two write into a hash and read from it.
model::CommitId id_of(std::size_t commit);
std::size_t number_of(const model::CommitId& id);

}  // namespace culprit::bench
