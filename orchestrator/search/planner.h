#pragma once

#include <optional>
#include <vector>

#include "model/policy.h"
#include "model/report.h"
#include "search/merges/chain_cache.h"
#include "search/record.h"

namespace culprit::search {

struct Question {
  model::CommitId old_end;
  model::CommitId new_end;
  model::Policy policy;  ///< Its positions are filled in from the next two.
  std::vector<model::CommitId> suspects;
  std::optional<model::CommitId> searched_until;
};

/// Where the build settings change on the main line; parallel to Report::switches.
struct SwitchedSettings {
  std::size_t from = 0;
  std::size_t to = 0;
};

struct Answer {
  /// Most useful first, at most the policy's slots. None, with none pending, means finished.
  std::vector<Task> tasks;
  /// The findings and the axis. What only the store or the repository knows is left empty.
  model::Report report;
  std::vector<SwitchedSettings> switched;
  model::Estimate remaining;
  std::vector<const CommitChain*> lines;  ///< All that were looked at; the chains owns them.
};

/// Plans the search of a whole range: its main line, then the branches of each guilty merge, and so
/// on down. Like plan_line(), it keeps no state.
Answer plan_search(ChainCache& chains, const Record& record, const Question& question);

}  // namespace culprit::search
