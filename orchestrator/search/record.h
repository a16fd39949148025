#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/commit.h"
#include "model/evidence.h"
#include "model/work.h"

// Evidence by commit, as the store has it.
namespace culprit::search {

/// A commit under one combination of build settings.
struct Subject {
  model::CommitId commit;
  std::size_t settings = 0;

  auto operator<=>(const Subject&) const = default;
};

struct BuildRecord {
  model::BuildEvidence evidence;
  std::string reason;
  /// Of its first good build: higher for a later one, and how long it took. Both are 0 if unknown.
  std::int64_t first_order = 0;
  double first_seconds = 0;
};

struct RunRecord {
  Subject subject;
  model::Observation observation;
  std::int64_t started_at = 0;
  std::string reason;
};

struct Task {
  using Kind = model::Work;
  Kind kind = Kind::Build;
  std::vector<Subject> subjects;

  bool operator==(const Task&) const = default;
};

/// All that is known under one workload.
struct Record {
  std::vector<model::Metric> metrics;
  std::map<Subject, BuildRecord> builds;
  std::vector<RunRecord> runs;  ///< Oldest first.
  std::vector<Task> pending;
};

}  // namespace culprit::search
