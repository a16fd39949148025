#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "history/repository.h"

namespace culprit::history {

/// A tag such as "v6.1", "release/14.3.0" or "v6.1-rc1".
struct Release {
  std::string tag;
  model::CommitId commit;
  std::int64_t committed_at = 0;
  bool is_final = true;
};

/// Oldest first.
std::vector<Release> releases_of(const Repository& repository);

/// The tag of the first of `releases` that has the commit and, if that is a candidate, of the first
/// final one too.
std::vector<std::string> first_releases_with(const Repository& repository,
                                             const std::vector<Release>& releases,
                                             const model::CommitId& commit);

}  // namespace culprit::history
