#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/evidence.h"
#include "model/metric.h"

namespace culprit::model {

/// How a metric differs between two places.
struct Difference {
  double before = 0;  ///< Level, in the metric's unit.
  double after = 0;
  std::optional<double> change;      ///< after / before - 1; empty from a zero.
  std::optional<Interval> interval;  ///< Of `change`, at the policy's confidence.
  double magnitude = 0;  ///< |ln ratio|, or what stands in for it at zero and below: the sort key.
  bool regression = false;
};

/// A change of level between two positions with nothing testable between them.
struct LineStep {
  std::size_t metric = 0;
  Position before = 0;
  Position after = 0;
  Difference difference;
  double confidence = 0;  ///< That a real step lies exactly here.
};

struct Candidate {
  Position before = 0;
  Position after = 0;
  double chance = 0;
};

/// A change that is not pinned to a commit.
struct OpenStep {
  enum class Reason {
    Unfinished,  ///< The search is still on it.
    Noise,       ///< Deciding would cost too much.
    NotAsked,    ///< Left out by `only` or `top`.
    Builds,      ///< It shows between some builds of the two commits, and not between others.
    Settings,    ///< The build settings change there too, and no commit builds both ways.
  };
  std::size_t metric = 0;
  Position before = 0;
  Position after = 0;
  Difference difference;
  Reason reason = Reason::Unfinished;
  std::vector<Candidate> candidates;  ///< Likeliest first.
  std::size_t more_runs = 0;          ///< About what deciding would take.
};

/// A stretch over which the level creeps, or any other span that blames no commit.
struct Stretch {
  std::size_t metric = 0;
  Position before = 0;
  Position after = 0;
  Difference difference;
};

/// Commits that fail; `first` and `last` were both seen to.
struct BrokenStretch {
  FailureKind kind = FailureKind::Build;
  Position first = 0;
  Position last = 0;
  bool first_is_exact = false;  ///< The commit before `first` was seen to work.
};

/// The machine itself got faster or slower.
struct MachineMove {
  std::size_t metric = 0;
  std::size_t first_run = 0;  ///< Indexes into Evidence::runs.
  std::size_t last_run = 0;
  double change = 0;
};

struct Level {
  Position position = 0;
  double value = 0;
};

struct MetricSummary {
  std::optional<Difference> total;  ///< From end to end, once both are measured.
  double remainder = 0;             ///< As a change: what no listed step or stretch explains.
  double noise = 0;                 ///< Run to run, as a relative standard deviation.
  double jitter = 0;                ///< Build to build, likewise.
  std::vector<Level> levels;        ///< Fitted, at each measured position.
};

/// What the evidence says about one line.
struct LineFindings {
  /// The outermost positions that work: the ends, unless those are broken.
  std::optional<Position> old_end;
  std::optional<Position> new_end;
  std::vector<MetricSummary> metrics;
  std::vector<LineStep> steps;
  std::vector<LineStep> minor_steps;
  std::vector<OpenStep> undecided;
  std::vector<Stretch> gradual;
  std::vector<BrokenStretch> failures;
  std::vector<MachineMove> machine_moves;
  std::size_t longest_unmeasured = 0;  ///< In commits.
  bool not_reproduced = false;         ///< The ends do not differ as Policy::expect says.
};

/// Work that is likely still to come.
struct Estimate {
  double builds = 0;
  double runs = 0;
};

struct LinePlan {
  /// Most useful first, at most Policy::slots. None, with none pending, means finished.
  std::vector<LineProbe> probes;
  LineFindings findings;
  Estimate remaining;
};

}  // namespace culprit::model
