#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/proofs.h"
#include "control/controller.h"
#include "proof/verify/recovery.h"
#include "proof/verify/trial.h"

namespace culprit::proof {

/// One metric's step, which a trial should take back.
struct Claim {
  bisect::MeasuredStep step;
  model::MetricReport metric;
};

/// Runs a trial against its base in pairs, until it is known how much of each step comes back.
/// Pairs from an earlier call count too.
class Verifier : public control::Strategy {
 public:
  Verifier(state::Session& session, Trial trial, std::vector<Claim> claims)
      : session_(session), trial_(std::move(trial)), claims_(std::move(claims)) {}

  std::vector<state::ProbeRequest> next(const std::vector<state::ProbeRequest>& pending,
                                        std::size_t slots) override;

  /// As far as it has been measured.
  model::Verification verdict(const Claim& claim) const;

 private:
  /// Why there will be no figure, if so.
  std::optional<std::string> obstacle(const Claim& claim) const;
  Pairing pairing(const Claim& claim) const;
  Recovery recovery(const Claim& claim, const std::vector<TrialPair>& measured) const;

  state::Session& session_;
  Trial trial_;
  std::vector<Claim> claims_;
};

}  // namespace culprit::proof
