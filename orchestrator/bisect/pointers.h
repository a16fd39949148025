#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bisect/gather.h"
#include "bisect/search_range.h"

namespace culprit::bisect {

/// All that points to commits without being evidence: profiles, and what messages say of reverts.
class Pointers {
 public:
  Pointers(const db::Store& store, const state::Project& project, const SearchRange& range)
      : store_(store), project_(project), range_(range) {}

  /// Adds the hints of every stored pair of profiles to the record. Returns false if a profile has
  /// failed, as further ones would.
  bool add_hints(const config::Workload& workload, Gathered& gathered);

  /// The commits that revert these or land them again, and so on. With `backwards`, also those
  /// that these revert.
  std::vector<model::CommitId> reverts_of(std::vector<model::CommitId> commits, bool backwards);

 private:
  /// Nothing if a profile has failed.
  std::optional<std::vector<search::Hint>> work_out(const db::ProfiledPair& pair,
                                                    const config::Metric& metric,
                                                    double rise) const;

  const db::Store& store_;
  const state::Project& project_;
  const SearchRange& range_;
  std::map<std::pair<db::Id, std::string>, std::optional<std::vector<search::Hint>>>
      known_;  ///< By probe and metric.
  /// Each commit that names another as reverted, and that name.
  std::optional<std::vector<std::pair<model::CommitId, std::string>>> reverts_;
};

}  // namespace culprit::bisect
