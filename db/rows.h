#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The rows of migrations/*.sql. An id is set by the store.
namespace culprit::db {

using Id = std::int64_t;

struct SearchRow {
  Id id = 0;
  std::string kind;      ///< The command that made it.
  std::string identity;  ///< Among its kind: equal for the same question about the same series.
  std::string details;
  std::string config;
  bool finished = false;
};

struct ProbeRow {
  Id id = 0;
  Id search_id = 0;
  std::string request;
  std::int64_t created_at = 0;
};

/// An outcome is one of these, or the kind of a failure.
namespace outcome {
inline constexpr auto ok = "ok";
inline constexpr auto skipped = "skipped";
inline constexpr auto host_fault = "host";
}  // namespace outcome

/// What builds and runs have in common.
struct Attempt {
  Id id = 0;
  Id probe_id = 0;
  std::string key;  ///< A build's recipe, or a run's series.
  std::string commit;
  std::string artifact;
  std::string outcome;
  std::string reason;
  std::string host;
  std::int64_t started_at = 0;
  double seconds = 0;
  double time_limit = 0;
  std::string warnings = "[]";
};

struct BuildRow {
  Attempt attempt;
  bool clean = true;
};

struct RunRow {
  Attempt attempt;
  std::int64_t slot = 0;
  std::string conditions = "{}";
  std::optional<double> real;
  std::optional<double> user;
  std::optional<double> sys;
  std::string out;
  std::string err;
};

struct ReadingRow {
  std::string metric;
  std::optional<double> value;  ///< Empty removes what an earlier definition read.
  std::string unit;
};

struct OverruleRow {
  Id id = 0;
  std::string commit;
  bool skip = false;  ///< Otherwise a retry.
  Id last_probe = 0;
};

struct AnnotationRow {
  std::string subject;
  std::string details;
  std::int64_t created_at = 0;
};

struct Totals {
  std::int64_t builds = 0;
  std::int64_t runs = 0;
  double seconds = 0;
};

}  // namespace culprit::db
