#include "search/infer/line_status.h"

#include <algorithm>
#include <map>
#include <utility>

#include "search/stats/numbers.h"

namespace culprit::search {
namespace {

/// How many failures in a row condemn a commit: more where commits that work fail now and then.
std::size_t failures_that_condemn(const std::vector<Attempts>& subjects) {
  double failed = 0.3;
  double all = 10;
  for (const Attempts& attempts : subjects) {
    if (attempts.good > 0) {
      failed += real(attempts.failed);
      all += real(attempts.all());
    }
  }
  constexpr double risk = 1e-4;
  return rounded(std::clamp(std::ceil(std::log(risk) / std::log(failed / all)), 2.0, 12.0));
}

TriedCommit::Status status_after(model::BuildState state) {
  if (state == model::BuildState::Built) {
    return TriedCommit::Status::Ready;
  }
  return state == model::BuildState::Broken ? TriedCommit::Status::Fails
                                            : TriedCommit::Status::Skipped;
}

}  // namespace

LineStatus::LineStatus(const model::Evidence& evidence, const model::Policy& policy)
    : evidence_(&evidence), policy_(&policy) {
  gather_sites();
  judge_sites();
  find_nights();
}

void LineStatus::gather_sites() {
  std::map<std::size_t, std::size_t> by_artifact;
  std::map<std::size_t, std::size_t> by_run_subject;
  const auto number = [this](std::map<std::size_t, std::size_t>& known, std::size_t key) {
    const auto [entry, is_new] = known.try_emplace(key, attempts_.size());
    if (is_new) {
      attempts_.emplace_back();
    }
    return entry->second;
  };
  for (const auto& [position, build] : evidence_->builds) {
    if (position <= last()) {
      const bool built = build.state == model::BuildState::Built;
      sites_.push_back(
          {position, status_after(build.state), built ? number(by_artifact, build.artifact) : 0});
    }
  }
  for (const model::Observation& run : evidence_->runs) {
    const bool on_line = run.position && *run.position <= last();
    const TriedCommit* place = on_line ? site(*run.position) : nullptr;
    const std::size_t subject =
        place && !place->untestable() ? place->subject : number(by_run_subject, run.subject);
    if (on_line && !place) {
      sites_.insert(std::ranges::lower_bound(sites_, *run.position, {}, &TriedCommit::position),
                    {*run.position, TriedCommit::Status::Ready, subject});
    }
    subject_of_run_.push_back(subject);
    Attempts& attempts = attempts_[subject];
    ++(run.failure ? attempts.failed : attempts.good);
    attempts.failure = run.failure.value_or(attempts.failure);
  }
}

void LineStatus::judge_sites() {
  const std::size_t condemning = failures_that_condemn(attempts_);
  for (TriedCommit& place : sites_) {
    if (place.untestable()) {
      continue;
    }
    const Attempts& attempts = attempts_[place.subject];
    if (attempts.good > 0) {
      place.status = TriedCommit::Status::Works;
      old_end_ = old_end_.value_or(place.position);
      new_end_ = place.position;
    } else if (attempts.failed >= condemning) {
      place.status = TriedCommit::Status::Fails;
      place.failure = attempts.failure;
    }
  }
}

/// Each night's tip was, when first run, beyond everything run before. Reading the nights from the
/// runs keeps a finished search finished when `searched_until` catches up with the tip.
void LineStatus::find_nights() {
  surveyed_until_ = last();
  if (!policy_->searched_until) {
    return;
  }
  surveyed_until_ = std::min(surveyed_until_, *policy_->searched_until);
  Position tip = 0;
  bool later_night = false;
  for (const model::Observation& run : evidence_->runs) {
    later_night = later_night || (run.after_pause && tip > 0);
    if (!run.position || *run.position <= tip || *run.position > last()) {
      continue;
    }
    if (tip > 0 && (later_night || *run.position > *policy_->searched_until)) {
      surveyed_until_ = std::min(surveyed_until_, tip);
      previous_tip_ = tip;
    }
    tip = *run.position;
  }
}

const TriedCommit* LineStatus::site(Position position) const {
  const auto found = std::ranges::lower_bound(sites_, position, {}, &TriedCommit::position);
  return found != sites_.end() && found->position == position ? &*found : nullptr;
}

std::span<const TriedCommit> LineStatus::between(Position before, Position after) const {
  const auto first = std::ranges::upper_bound(sites_, before, {}, &TriedCommit::position);
  return {first, std::ranges::lower_bound(first, sites_.end(), after, {}, &TriedCommit::position)};
}

std::size_t LineStatus::survey_spacing() const {
  return std::max<std::size_t>(1, rounded(std::ceil(policy_->resolution * real(surveyed_until_))));
}

std::vector<model::BrokenStretch> LineStatus::failures() const {
  std::vector<model::BrokenStretch> stretches;
  std::optional<Position> working;
  bool open = false;
  for (const TriedCommit& place : sites_) {
    if (place.status == TriedCommit::Status::Works) {
      working = place.position;
      open = false;
    } else if (place.status == TriedCommit::Status::Fails) {
      if (!open || stretches.back().kind != place.failure) {
        stretches.push_back(
            {place.failure, place.position, 0, working && *working + 1 == place.position});
      }
      stretches.back().last = place.position;
      open = true;
    }
  }
  return stretches;
}

std::size_t LineStatus::longest_unmeasured() const {
  std::size_t longest = 0;
  Position unmeasured_from = 0;
  for (const TriedCommit& place : sites_) {
    if (place.status == TriedCommit::Status::Works) {
      longest = std::max(longest, place.position - unmeasured_from);
      unmeasured_from = place.position + 1;
    }
  }
  return std::max(longest, evidence_->length - unmeasured_from);
}

}  // namespace culprit::search
