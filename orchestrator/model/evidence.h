#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "model/metric.h"
#include "model/result.h"

namespace culprit::model {

/// A place on a line of commits; 0 is the old end. A step at p lies between p - 1 and p.
using Position = std::size_t;

/// One attempt to run the workload. Faults of the host are left out.
struct Observation {
  /// Empty for a commit of another line, whose runs still tell of the noise and the machine.
  std::optional<Position> position;
  std::size_t subject = 0;        ///< Equal for runs of one commit's build, on the line or off it.
  std::size_t block = 0;          ///< Equal for runs made back to back by one probe.
  std::size_t host = 0;           ///< Equal for runs on one node.
  std::size_t builds_before = 0;  ///< How many builds had been made by then.
  bool after_pause = false;       ///< The machine was left alone before it, as between nights.
  std::optional<FailureKind> failure;
  std::vector<std::optional<double>> values;  ///< By metric; empty after a failure.
};

enum class BuildState {
  Built,
  Broken,   ///< Does not build, for certain.
  Skipped,  ///< A person, or exit 125, ruled it out.
};

struct BuildEvidence {
  BuildState state = BuildState::Built;
  /// Equal for commits that the workload cannot tell apart: same bytes, and no sight of the commit.
  std::size_t artifact = 0;
};

/// Work on a line: build `positions[0]`, or run each of `positions` in order on one host.
struct LineProbe {
  enum class Kind { Build, Run };
  Kind kind = Kind::Build;
  std::vector<Position> positions;

  bool operator==(const LineProbe&) const = default;
};

/// All that is known about one line of commits under one workload.
struct Evidence {
  std::size_t length = 0;  ///< Positions on the line, both ends included; at least 2.
  std::vector<Metric> metrics;
  std::map<Position, BuildEvidence> builds;
  std::vector<Observation> runs;   ///< Oldest first.
  std::vector<LineProbe> pending;  ///< Started and not yet finished.
  /// By position, or empty: the commit seems to change nothing that matters. Only a hint.
  std::vector<bool> inert;
  /// The gap before each of these is a change of build settings and no commit. Both of its sides
  /// are to be measured, and a difference across it is reported as a step like any other.
  std::vector<Position> switches;
};

}  // namespace culprit::model
