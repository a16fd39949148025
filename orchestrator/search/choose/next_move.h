#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "search/infer/analysis.h"

/// The next move against one lead: whichever tells the most for its cost.
namespace culprit::search {

/// No artifact is run more often than this to settle a step, which is why every search ends.
constexpr std::size_t most_runs = 120;

struct Move {
  /// Commits to run, interleaved. None means that `gap` is to be split.
  std::vector<Position> repeat;
  std::size_t runs = 1;  ///< Of each commit.
  std::size_t gap = 0;
  double share = 0.5;  ///< How far along the gap to split it.
  double worth = 0;    ///< In nats for the cost of a run.
};

/// Whether more is to be known about a lead.
bool is_open(const Analysis& analysis, const StepCandidate& lead);

/// Empty when the lead is settled, or when noise makes every move futile.
std::optional<Move> best_move(const LineStatus& line, const Analysis& analysis,
                              const StepCandidate& lead);

/// About how many runs tell two levels `size` apart, with an error of `risk`.
double runs_to_tell(const Analysis& analysis, double size, double risk);

}  // namespace culprit::search
