#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "model/policy.h"
#include "model/report.h"

namespace culprit::run {

/// The kinds of search, in the store, that `report` shows.
inline constexpr auto run_kind = "run";
inline constexpr auto nightly_kind = "nightly";

/// What a search was asked, as the store keeps it, so that it can be continued or reported.
struct SearchSpec {
  std::string range;         ///< As the user typed it.
  std::string config_range;  ///< What the config said at the time.
  model::CommitId old_end;
  model::CommitId new_end;
  std::string variant;
  std::vector<std::string> workloads;
  std::vector<std::string> build_ranges;  ///< Their `commits`, to which the search's keys refer.
  std::string accelerator;                ///< "kvm" or "tcg".
  std::string only;                       ///< "regressions", "improvements" or empty.
  std::optional<std::size_t> top;
  std::vector<model::CommitId> suspects;
  std::optional<double> expect;
  std::optional<model::CommitId> searched_until;
  model::Setup setup;
  /// Set when the work on it stops in good order. Its report then stays as it was, whatever other
  /// commands go on to measure.
  std::optional<std::int64_t> last_probe;
};

std::string spec_to_json(const SearchSpec& spec);
SearchSpec spec_from_json(const std::string& json);

std::vector<std::string> build_ranges_of(const config::Settings& settings);

}  // namespace culprit::run
