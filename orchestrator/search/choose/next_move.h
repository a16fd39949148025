#pragma once

#include <optional>
#include <vector>

#include "search/choose/splitting.h"
#include "search/infer/analysis.h"

/// What to measure next for one question: whatever tells the most for its cost.
namespace culprit::search {

struct Move {
  std::vector<Subject> subjects;  ///< To run, interleaved.
  std::size_t runs = 1;           ///< Of each.
  double worth = 0;               ///< For the cost of a run.
  /// Set if the move tries a new commit: what is to be divided, should other tries be under way.
  std::optional<SplitRequest> split;
};

/// Noise would keep a change of this size from ever being named.
bool is_hopeless(const Analysis& analysis, double size);

/// A merge has the blame only if it is more than the sum of its parents' work. For a candidate that
/// lies at one: a parent, or their merge base, that has yet to be measured for that.
std::optional<Subject> untried_around_merge(const Analysis& analysis,
                                            const StepCandidate& candidate);

/// Whether more is to be known about a candidate.
bool is_open(const Analysis& analysis, const StepCandidate& candidate);

/// Empty when the candidate is settled, or when noise makes every move futile.
std::optional<Move> best_move(const Analysis& analysis, const StepCandidate& candidate);

/// The moves that are worth their cost against steps that may have gone unseen, the best first.
std::vector<Move> moves_against_doubts(const Analysis& analysis);

/// Whether the search is to settle the doubt, as far as `only` and `top` go.
bool is_asked(const Analysis& analysis, const Doubt& doubt);

/// Into how many pieces the survey has yet to divide a cell; 1 if it is done with it.
std::size_t survey_pieces(const Analysis& analysis, const Cell& cell);

/// The survey's moves, those in the largest cells first.
std::vector<Move> survey_moves(const Analysis& analysis);

}  // namespace culprit::search
