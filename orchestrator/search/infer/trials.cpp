#include "search/infer/trials.h"

#include <algorithm>
#include <map>

#include "search/failures/always_fails.h"
#include "search/stats/numbers.h"

namespace culprit::search {
namespace {

/// A nightly search whose old end has moved up would else plan over the runs of all its years.
void forget_runs_before(const model::CommitId& commit, std::vector<RunRecord>& runs) {
  const auto first =
      std::ranges::find(runs, commit, [](const auto& run) { return run.subject.commit; });
  if (first != runs.end()) {
    const std::size_t block = first->observation.block;
    std::erase_if(runs, [&](const auto& run) { return run.observation.block < block; });
  }
}

Trial::Status status_after(model::BuildState state) {
  if (state == model::BuildState::Built) {
    return Trial::Status::Ready;
  }
  return state == model::BuildState::Broken ? Trial::Status::Fails : Trial::Status::Skipped;
}

}  // namespace

Trials::Trials(const SearchGraph& graph, const Record& record, const Question& question)
    : graph_(&graph),
      question_(&question),
      levels_(record),
      builds_(record, levels_),
      record_(builds_.comparable()),
      build_costs_(graph, record_) {
  if (question.searched_until == graph.id(graph.main_line().front())) {
    forget_runs_before(*question.searched_until, record_.runs);
  }
  gather();
  judge();
  find_nights();
}

void Trials::gather() {
  std::map<std::size_t, std::size_t> by_artifact;
  std::map<Subject, std::size_t> unbuilt;
  const auto number = [this](auto& known, const auto& key) {
    const auto [entry, is_new] = known.try_emplace(key, attempts_.size());
    attempts_.resize(attempts_.size() + (is_new ? 1 : 0));
    return entry->second;
  };
  for (const auto& [subject, build] : record_.builds) {
    const auto commit = graph_->find(subject.commit);
    if (commit && graph_->borders_range(*commit)) {
      const bool built = build.state == model::BuildState::Built;
      trials_.push_back({.subject = subject,
                         .commit = *commit,
                         .status = status_after(build.state),
                         .artifact = built ? number(by_artifact, build.artifact) : 0,
                         .own_settings = subject.settings == graph_->settings_of(*commit),
                         .place = graph_->place_on_main_line(*commit)});
    }
  }
  std::ranges::stable_sort(trials_, {}, &Trial::commit);
  for (const Trial& trial : trials_) {
    by_subject_[trial.subject] = &trial;
  }
  // Runs of commits outside the range still tell of the noise and the machine.
  for (const RunRecord& run : record_.runs) {
    const Trial* trial = find(run.subject);
    artifact_of_run_.push_back(trial && !trial->untestable() ? trial->artifact
                                                             : number(unbuilt, run.subject));
    Attempts& attempts = attempts_[artifact_of_run_.back()];
    ++(run.observation.failure ? attempts.failed : attempts.good);
    attempts.failure = run.observation.failure.value_or(attempts.failure);
  }
}

void Trials::judge() {
  const std::size_t condemning = failures_that_condemn(levels_.intermittent_failures());
  for (Trial& trial : trials_) {
    if (!trial.untestable() && attempts_[trial.artifact].good > 0) {
      trial.status = Trial::Status::Works;
    } else if (!trial.untestable() && attempts_[trial.artifact].failed >= condemning) {
      trial.status = Trial::Status::Fails;
      trial.failure = attempts_[trial.artifact].failure;
    }
    if (trial.place && trial.own_settings) {
      on_main_line_.push_back(&trial);
    }
  }
  std::ranges::sort(on_main_line_, {}, &Trial::place);
  for (const Trial* trial : on_main_line_) {
    if (trial->works()) {
      old_end_ = old_end_ ? old_end_ : trial;
      new_end_ = trial;
    }
  }
}

/// Each night's tip was, when first run, beyond everything run before. Reading the nights from the
/// runs keeps a finished search finished when `searched_until` catches up with the tip.
void Trials::find_nights() {
  surveyed_until_ = graph_->last_position();
  const auto until =
      question_->searched_until ? graph_->find(*question_->searched_until) : std::optional<Index>();
  if (!until || !graph_->place_on_main_line(*until)) {
    return;
  }
  const model::Position searched = surveyed_until_ = graph_->position(*until);
  model::Position tip = 0;
  bool later_night = false;
  for (const RunRecord& run : record_.runs) {
    later_night = later_night || (run.observation.after_pause && tip > 0);
    const Trial* trial = find(run.subject);
    const model::Position position = trial && trial->place ? graph_->position(trial->commit) : 0;
    if (position > tip && tip > 0 && (later_night || position > searched)) {
      surveyed_until_ = std::min(surveyed_until_, tip);
      previous_tip_ = tip;
    }
    tip = std::max(tip, position);
  }
}

const Trial* Trials::find(const Subject& subject) const {
  const auto found = by_subject_.find(subject);
  return found == by_subject_.end() ? nullptr : found->second;
}

const Trial* Trials::find(Index commit) const {
  const auto same = std::ranges::equal_range(trials_, commit, {}, &Trial::commit);
  const auto own = std::ranges::find(same, true, &Trial::own_settings);
  return own == same.end() ? nullptr : &*own;
}

bool Trials::is_untestable(const Subject& subject) const {
  const Trial* trial = find(subject);
  return trial != nullptr && trial->untestable();
}

bool Trials::is_tried(const Subject& subject) const {
  const Trial* trial = find(subject);
  return trial != nullptr && trial->status != Trial::Status::Ready;
}

double Trials::survey_spacing() const {
  return std::max(1.0, std::ceil(policy().resolution * real(surveyed_until_)));
}

}  // namespace culprit::search
