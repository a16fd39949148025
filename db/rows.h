#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "model/result.h"

// The rows of migrations/*.sql, with their fields in the order of the queries' columns. An id is
// set by the store.
namespace culprit::db {

using Id = std::int64_t;

/// Probes and overrules after these do not count.
struct Cutoff {
  Id last_probe = std::numeric_limits<Id>::max();
  Id last_overrule = std::numeric_limits<Id>::max();
};

enum class SearchKind { Run, Nightly, Compare };
/// Those of the commands that make them.
constexpr auto names_of(SearchKind /*tag*/) { return std::array{"run", "nightly", "compare"}; }

struct SearchRow {
  Id id = 0;
  SearchKind kind = SearchKind::Run;
  std::string identity;     ///< Equal for the same question about the same series.
  std::string config_file;  ///< Relative to the state folder; empty if unknown.
  std::string details;
  std::string config;
  bool finished = false;
  Cutoff cutoff;
  std::int64_t created_at = 0;
};

struct ReportRow {
  std::int64_t attempts = 0;  ///< How many builds and runs its search had made.
  std::string findings;
};

struct ProbeRow {
  Id id = 0;
  std::optional<Id> search_id;
  std::string request;
  std::string waits_for;
  std::int64_t created_at = 0;
};

/// What builds and runs have in common.
struct Attempt {
  Id id = 0;
  Id probe_id = 0;
  std::string key;  ///< A build's recipe, or a run's series.
  std::string commit;
  std::string artifact;
  model::Outcome outcome = model::Outcome::Ok;
  std::string reason;
  std::string host;
  std::int64_t started_at = 0;
  double seconds = 0;
  double time_limit = 0;
  std::string warnings = "[]";
};

struct BuildRow {
  Attempt attempt;
  bool clean = true;    ///< Its tree held nothing of an earlier build.
  bool cached = false;  ///< A cache may have had a part in it.
  std::optional<std::int64_t> builder;
  std::string differing_files = "[]";

  /// It owes nothing to any earlier build.
  bool fresh() const { return clean && !cached; }
};

struct RunRow {
  Attempt attempt;
  std::int64_t slot = 0;
  std::string conditions = "{}";
  std::optional<std::int64_t> exit_status;
  std::string counters = "{}";
  std::vector<model::Sample> samples{
      1};  ///< Never empty; a failed run has only the output of its end.
};

/// One of the two profiles of a probe.
struct FunctionCostsRow {
  Attempt attempt;
  std::int64_t slot = 0;
  std::string metric;
  std::string functions;
};

/// Both profiles of a probe.
struct ProfiledPair {
  Id probe_id = 0;
  std::string before;
  std::string after;
  std::string metric;
};

struct ReadingRow {
  Id run_id = 0;
  std::string metric;
  std::optional<double> value;  ///< Empty removes what an earlier definition read.
  std::string unit;
};

/// A row of the view `measurements`.
struct MeasurementRow {
  std::string commit;
  std::string metric;
  double value = 0;
  std::string unit;
  std::int64_t started_at = 0;
};

struct OverruleRow {
  Id id = 0;
  std::string commit;
  bool skip = false;  ///< Otherwise a retry.
  Id last_probe = 0;
};

struct OutageRow {
  bool builds = false;  ///< Otherwise the ids are those of runs.
  Id first = 0;
  Id last = 0;
};

/// Which commits after `first`, up to `last`, cannot matter: a digit for each.
struct InertRow {
  std::string first;
  std::string last;
  std::string flags;
};

struct Totals {
  std::int64_t builds = 0;
  std::int64_t runs = 0;
  double seconds = 0;
};

}  // namespace culprit::db
