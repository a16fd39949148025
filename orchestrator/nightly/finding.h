#pragma once

#include <cstdint>
#include <string>

#include "model/report.h"

namespace culprit::nightly {

/// What the nightly search has found, followed from night to night while its bounds change.
struct Finding {
  enum class Kind { Step, Creep, Failure };
  enum class State {
    Suspected,  ///< Still undecided, and so not announced.
    Dismissed,  ///< Suspected, and it came to nothing.
    Standing,
    Fixed,
    Dropped,    ///< A force-push took it off the branch.
    Withdrawn,  ///< Later measurements do not bear it out.
    Outgrown,   ///< An accepted creep that went on; another finding has taken its place.
  };
  friend constexpr auto names_of(Kind /*tag*/) { return std::array{"step", "creep", "failure"}; }
  friend constexpr auto names_of(State /*tag*/) {
    return std::array{"suspected", "dismissed", "standing", "fixed",
                      "dropped",   "withdrawn", "outgrown"};
  }

  std::string id;  ///< "F1", "F2", ...
  Kind kind = Kind::Step;
  State state = State::Suspected;
  /// A creep has only the span. A failure's span runs from its first commit to its last.
  model::Step step;
  model::Outcome failure = model::Outcome::Build;
  double failure_rate = 1;  ///< Below 1 where only some runs fail.
  bool first_is_exact = false;
  std::string subject;  ///< Of commit(). With the author, it tells that commit after a rebase.
  std::string author;
  std::string series;    ///< Levels compare only within one.
  std::string fixed_by;  ///< The id of the improvement that undid it.
  std::int64_t announced_at = 0;
  unsigned withdrawals = 0;

  const model::Span& span() const { return step.span; }
  const model::CommitId& commit() const {
    return kind == Kind::Failure ? step.span.before : step.span.after;
  }
  bool announced() const { return state != State::Suspected && state != State::Dismissed; }
  bool bad() const { return kind == Kind::Failure || step.span.difference.regression; }
  bool on_branch() const { return state == State::Standing || state == State::Fixed; }
  bool open() const { return state == State::Standing && bad(); }
};

/// One line, such as `sys +20.0% at 0123456789ab ("Subject")`.
std::string describe(const Finding& finding);

/// The same from night to night, whatever the estimate: `0123456789ab ("Subject")`, or a range.
std::string place_of(const Finding& finding);

}  // namespace culprit::nightly
