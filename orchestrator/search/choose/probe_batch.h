#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "search/infer/analysis.h"

namespace culprit::search {

/// Turns wishes to measure commits, most urgent first, into the probes that may start now. It
/// builds what is not built, leaves alone what is being worked on, and adds reference runs.
class ProbeBatch {
 public:
  ProbeBatch(const LineStatus& line, const std::vector<Analysis>& analyses);

  /// Asks for `runs` interleaved runs of each commit.
  void measure(const std::vector<Position>& positions, std::size_t runs);

  bool full() const { return probes_.size() >= line_->policy().slots; }
  /// Nothing is asked for and nothing is under way.
  bool idle() const { return busy_.empty(); }
  bool is_busy(Position position) const { return busy_.contains(position); }
  /// Commits that have no good run yet and are being worked on.
  std::vector<Position> being_tried() const;
  const std::vector<model::LineProbe>& probes() const { return probes_; }

 private:
  std::optional<Position> reference_for(const std::vector<Position>& positions) const;
  std::vector<Position> interleave(std::vector<Position> positions, std::size_t runs) const;

  const LineStatus* line_;
  const std::vector<Analysis>* analyses_;
  std::set<Position> busy_;
  std::vector<model::LineProbe> probes_;
};

}  // namespace culprit::search
