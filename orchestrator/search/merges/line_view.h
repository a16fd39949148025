#pragma once

#include <optional>
#include <vector>

#include "model/evidence.h"
#include "model/report.h"
#include "search/merges/chain_cache.h"
#include "search/record.h"

namespace culprit::search {

/// A record laid along a line: translates between commits and the planner's positions.
///
/// Where build settings change, one of the two commits there stands on the line twice, once under
/// each. The gap between its two positions is the switch, and holds no commit.
class LineView {
 public:
  LineView(const CommitChain& line, const Record& record);

  const CommitChain& line() const { return line_; }
  std::size_t length() const { return line_.commits().size() + bridges_.size(); }

  std::size_t index_at(model::Position position) const;
  const model::CommitId& commit_at(model::Position position) const;
  Subject subject_at(model::Position position) const;
  /// Of the commit under its own settings.
  model::Position position_of(std::size_t index) const;
  std::optional<model::Position> position_of(const Subject& subject) const;
  /// The position after the gap in which the commit at `index` takes effect.
  model::Position gap_of(std::size_t index) const;

  /// Each is the position after a switch.
  std::vector<model::Position> switches() const;
  /// The position holds a commit under its neighbour's settings.
  bool is_bridge(model::Position position) const;

  /// `inert` is by index, or empty.
  model::Evidence evidence(const std::vector<bool>& inert) const;

  /// From the ancestor to the descendant, whichever way the line runs there.
  model::Span span(std::size_t metric, model::Position before, model::Position after,
                   const model::Difference& difference) const;
  bool runs_backward(model::Position after) const {
    return index_at(after) <= line_.turn() && line_.turn() > 0;
  }

 private:
  struct Bridge {
    model::Position position = 0;
    std::size_t index = 0;
    std::size_t settings = 0;
    model::Position after_switch = 0;
  };
  const Bridge* bridge_at(model::Position position) const;
  std::optional<model::LineProbe> probe_for(const Task& task) const;

  const CommitChain& line_;
  const Record& record_;
  std::vector<Bridge> bridges_;
};

}  // namespace culprit::search
