#pragma once

#include <functional>
#include <optional>
#include <string>

#include "bisect/proofs.h"
#include "model/narrowing.h"
#include "narrow/reduction.h"
#include "proof/pairs.h"

namespace culprit::narrow {

/// A share counts from `level` on. Within `slack` of that, either answer will do.
struct Bar {
  double level = 0;
  double slack = 0;

  Outcome outcome_of(const model::Share& share) const;
};

/// From its parent to its commit.
proof::Pairing pairing_of(state::Session& session, const bisect::MeasuredStep& step);

/// Measures how much of a step lies between two targets. It asks the store first and runs only what
/// is missing, so asking again costs nothing, and that is how a narrowing resumes.
class Meter {
 public:
  /// `step` is the whole step, from its base to its trial.
  Meter(const control::Budget& budget, proof::Pairing step);

  /// Measures the whole step, and notes it or why it is not there in `found`. If it is there, calls
  /// `work`, and does all that again if a cache or a reused tree turns out to have misled it.
  void examine(model::Narrowing& found, const std::function<void()>& work);

  /// Runs the two in pairs until the share is surely above or below the bar.
  model::Share share(const state::Target& base, const state::Target& trial, const Bar& bar);
  /// The same, from builds that cannot repeat the mistake of a cache or a reused tree.
  model::Share sure_share(const state::Target& base, const state::Target& trial, const Bar& bar);
  /// Unless that has been tried.
  void build(const state::Target& target);
  /// Whether it builds and runs.
  bool works(const state::Target& target);

  state::Session& session() const { return session_; }
  const proof::Pairing& step() const { return step_; }

 private:
  using Gap = proof::Gap;

  bool find_step(model::Narrowing& found);
  /// A round trip shows that a difference is real; only fresh builds, that there is none.
  void rule_out_reuse(const proof::Pairing& pairing, bool differs);
  double cost_of(double amount, double base) const;
  std::optional<Gap> measure(const proof::Pairing& pairing,
                             const std::function<bool(const Gap&)>& is_enough);
  model::Share share_of(const Gap& gap) const;

  state::Session& session_;
  const control::Budget& budget_;
  proof::Pairing step_;
  search::ComparisonLimits limits_;
  Gap whole_;
  bool is_rate_ = false;
  bool only_fresh_ = false;
};

}  // namespace culprit::narrow
