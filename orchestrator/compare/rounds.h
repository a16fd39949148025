#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compare/columns.h"
#include "search/comparison.h"
#include "state/searches.h"

// The runs of a comparison, sorted into rounds. A round is one probe: back to back, on one host.
namespace culprit::compare {

/// How one column has fared under one workload.
struct ColumnRuns {
  std::vector<search::Rounds> values;  ///< By metric.
  model::FailureCount count;
  std::optional<model::Failure> last_failure;
  std::optional<model::Failure> given_up;  ///< Why it is out of the comparison.

  bool has_passed() const { return count.failed < count.runs; }
};

struct WorkloadRounds {
  std::string workload;
  std::vector<model::Metric> metrics;  ///< With the units that all of `values` are in.
  std::vector<ColumnRuns> columns;
  std::size_t rounds = 0;  ///< The length of each of `values`.
  std::size_t probes = 0;  ///< Also those that were cut short and make no round.
  std::vector<model::Measurement> measurements;
};

/// Only the runs of this comparison. A series may hold older ones, but
/// they met another machine, and no run of the other columns stands beside them.
WorkloadRounds gather_rounds(state::Session& session, state::SearchId search, const Layout& layout,
                             const std::string& workload);

/// Why a target cannot be built, once that is certain.
std::optional<model::Failure> build_failure_of(const state::BuildStatus& build);

/// 0 to `count` - 1 in an order that depends on nothing but the seeds.
std::vector<std::size_t> shuffled_places(std::size_t count, std::uint64_t seed, std::uint64_t turn);

}  // namespace culprit::compare
