#include "narrow/meter.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace culprit::narrow {
namespace {

/// A cache or a reused tree gave a wrong build, so what was concluded so far is void.
class Misled : public std::exception {};

model::Interval between(double one, double other) {
  return {std::min(one, other), std::max(one, other)};
}

bool differs(const model::Cell& cell) {
  return cell.verdict == model::Verdict::Worse || cell.verdict == model::Verdict::Better;
}

}  // namespace

Outcome Bar::outcome_of(const model::Share& share) const {
  if (!share.value) {
    return Outcome::Untestable;
  }
  return *share.value >= level ? Outcome::Carries : Outcome::Lacks;
}

proof::Pairing pairing_of(state::Session& session, const bisect::MeasuredStep& step) {
  return {session.project.target_at(step.span.before, step.variant),
          session.project.target_at(step.span.after, step.variant), step.workload, step.metric,
          step.bad_runs};
}

Meter::Meter(const control::Budget& budget, proof::Pairing step)
    : session_(budget.session()),
      budget_(budget),
      step_(std::move(step)),
      limits_{.confidence = session_.project.settings().search.confidence} {}

// Costs add up, so a rate counts as time per operation. And they count against the base's level in
// the same pairs, since the machine's speed may have changed since the whole step was measured.
double Meter::cost_of(double amount, double base) const {
  const double first_base = whole_.cell.difference->before;
  if (first_base == 0 || step_.bad_runs) {
    return amount;
  }
  const double change = amount / std::abs(base == 0 ? first_base : base);
  return is_rate_ ? 1 / std::max(1 + change, 1e-9) - 1 : change;
}

model::Share Meter::share_of(const Gap& gap) const {
  const double whole = cost_of(whole_.value, whole_.cell.difference->before);
  const auto share = [&](double amount) {
    return cost_of(amount, gap.cell.difference->before) / whole;
  };
  return {share(gap.value), between(share(gap.interval.low), share(gap.interval.high))};
}

std::optional<Meter::Gap> Meter::measure(const proof::Pairing& pairing,
                                         const std::function<bool(const Gap&)>& is_enough) {
  proof::add_pairs(budget_, pairing,
                   [&](const proof::Pairs& pairs) { return is_enough(*gap_in(pairs, limits_)); });
  return gap_in(proof::pairs_of(session_, pairing), limits_);
}

bool Meter::find_step(model::Narrowing& found) {
  rule_out_reuse(step_, true);
  const auto gap = measure(step_, [](const Gap& so_far) {
    return so_far.cell.verdict == model::Verdict::WithinNoise ||
           (differs(so_far.cell) &&
            so_far.interval.high - so_far.interval.low <= std::abs(so_far.value));
  });
  if (!gap) {
    found.problem = proof::why_no_figure(session_, step_);
    return false;
  }
  whole_ = *gap;
  found.whole = gap->cell.difference;
  is_rate_ = proof::pairs_of(session_, step_).metric.higher_is_better &&
             std::min(found.whole->before, found.whole->after) > 0;
  if (!differs(gap->cell)) {
    found.problem = "the difference did not show when both sides were run again";
  }
  return found.problem.empty();
}

void Meter::examine(model::Narrowing& found, const std::function<void()>& work) {
  const model::Narrowing blank = found;
  try {
    if (find_step(found)) {
      work();
    }
  } catch (const Misled&) {
    spdlog::info("a cache or a reused tree gave a wrong build, so only fresh builds count now");
    found = blank;
    examine(found, work);
  }
}

void Meter::build(const state::Target& target) {
  budget_.work([&]() -> std::optional<state::ProbeRequest> {
    if (session_.results.build_of(target).state) {
      return std::nullopt;
    }
    return {{state::ProbeRequest::Kind::Build, {target}}};
  });
}

model::Share Meter::share(const state::Target& base, const state::Target& trial, const Bar& bar) {
  if (only_fresh_) {
    rule_out_reuse({base, trial}, false);
  }
  build(trial);
  if (proof::are_alike(session_, base, trial)) {
    return {0, {0, 0}};
  }
  if (base == step_.base && proof::are_alike(session_, step_.trial, trial)) {
    return {1, {1, 1}};
  }
  const proof::Pairing pairing{base, trial, step_.workload, step_.metric, step_.bad_runs};
  const auto gap = measure(pairing, [&](const Gap& so_far) {
    const model::Share share = share_of(so_far);
    return *share.value >= bar.level ? share.interval.low > bar.level - bar.slack
                                     : share.interval.high < bar.level + bar.slack;
  });
  return gap ? share_of(*gap) : model::Share{.problem = proof::why_no_figure(session_, pairing)};
}

bool Meter::works(const state::Target& target) {
  const auto has_run = [&] {
    return std::ranges::any_of(session_.results.runs_of(target, step_.workload),
                               [](const state::Run* run) { return !run->failure; });
  };
  budget_.work([&]() -> std::optional<state::ProbeRequest> {
    if (has_run() || proof::obstacle_of(session_, target, step_)) {
      return std::nullopt;
    }
    return {{state::ProbeRequest::Kind::Run, {target}, step_.workload}};
  });
  return has_run();
}

void Meter::rule_out_reuse(const proof::Pairing& pairing, bool differs) {
  budget_.work([&]() -> std::optional<state::ProbeRequest> {
    auto request = proof::fresh_build_for(session_, pairing);
    // Other settings leave little of a tree as it was, and then one fresh build costs less.
    if (!request || !differs || only_fresh_ || pairing.base.variant != pairing.trial.variant) {
      return request;
    }
    if (session_.results.made_round_trip(pairing.base, pairing.trial)) {
      return std::nullopt;
    }
    request->kind = model::Work::RoundTrip;
    request->targets.push_back(request->targets[0] == pairing.base ? pairing.trial : pairing.base);
    return request;
  });
}

model::Share Meter::sure_share(const state::Target& base, const state::Target& trial,
                               const Bar& bar) {
  const Outcome probed = bar.outcome_of(share(base, trial, bar));
  rule_out_reuse({base, trial}, probed == Outcome::Carries);
  model::Share sure = share(base, trial, bar);
  if (bar.outcome_of(sure) != probed && !std::exchange(only_fresh_, true)) {
    throw Misled();
  }
  return sure;
}

}  // namespace culprit::narrow
