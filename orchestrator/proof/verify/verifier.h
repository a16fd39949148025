#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/proofs.h"
#include "control/controller.h"
#include "proof/verify/recovery.h"
#include "proof/verify/trial.h"

namespace culprit::run {

/// One metric's step, which a trial should take back.
struct Claim {
  StepSite site;
  model::MetricReport metric;
};

/// Runs a trial against its base in pairs, until it is known how much of each step comes back.
/// Pairs from an earlier call count too.
class Verifier : public Strategy {
 public:
  Verifier(Lab& lab, Trial trial, std::vector<Claim> claims)
      : lab_(lab), trial_(std::move(trial)), claims_(std::move(claims)) {}

  std::vector<Order> next(const std::vector<Order>& pending, std::size_t slots) override;

  /// As far as it has been measured.
  model::Verification verdict(const Claim& claim) const;

 private:
  /// Why there will be no figure, if so.
  std::optional<std::string> obstacle(const Claim& claim) const;
  std::vector<TrialPair> pairs(const Claim& claim) const;
  Recovery recovery(const Claim& claim, const std::vector<TrialPair>& measured) const;

  Lab& lab_;
  Trial trial_;
  std::vector<Claim> claims_;
};

}  // namespace culprit::run
