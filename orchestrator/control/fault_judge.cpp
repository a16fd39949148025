#include "control/fault_judge.h"

namespace culprit::run {
namespace {

constexpr int strikes_before_control = 2;
constexpr int strikes_before_giving_up = 3;

}  // namespace

void FaultJudge::hear(const Probe& probe, std::size_t slot, Result& result) {
  if (probe.id == control_) {
    hear_control(result);
    return;
  }
  const Target& target = probe.order.targets.at(slot);
  const std::string name = probe.keys.at(slot) + target.commit_hex();
  if (result.attempt.outcome != db::outcome::host_fault) {
    strikes_.erase(name);
    return;
  }
  const bool could_be_the_commit = !result.if_repeated.empty();
  if (could_be_the_commit && guilty_.contains(name)) {
    result.attempt.outcome = result.if_repeated;
    return;
  }
  const int strikes = ++strikes_[name];
  if (strikes >= strikes_before_giving_up && !control_) {
    host_failure_ = result.attempt.reason;
  } else if (could_be_the_commit && strikes >= strikes_before_control && !control_) {
    suspect_ = {probe.order.kind, {target}, probe.order.workload};
    suspect_name_ = name;
  } else {
    pause_ = std::chrono::seconds(strikes * strikes);
  }
}

void FaultJudge::set_control(std::optional<db::Id> probe) {
  control_ = probe;
  suspect_.reset();
}

void FaultJudge::hear_control(Result& result) {
  control_.reset();
  if (result.attempt.outcome == db::outcome::ok) {
    guilty_.insert(suspect_name_);
  } else {
    result.attempt.outcome = db::outcome::host_fault;
    host_failure_ = result.attempt.reason;
  }
}

}  // namespace culprit::run
