#include "search/choose/task_batch.h"

#include <algorithm>
#include <array>
#include <random>
#include <utility>

namespace culprit::search {
namespace {

/// Whether the latest runs were all of new builds, and so could not have shown the machine moving.
bool check_is_due(const Trials& trials, bool exact) {
  std::vector<std::optional<std::size_t>> first_seen(trials.artifacts());
  std::size_t checked = 0;
  std::size_t seen = 0;
  for (std::size_t run = 0; run < trials.record().runs.size(); ++run) {
    auto& first = first_seen[trials.artifact_of_run(run)];
    if (!first) {
      first = ++seen;
    } else if (*first + age_of_an_old_build <= seen) {
      checked = seen;
    }
  }
  return seen >= checked + (exact ? builds_between_exact_checks : builds_between_checks);
}

bool needs_reference(const Analysis& analysis) {
  const double doubt = analysis.samples.drift.next_doubt;
  return analysis.searched && doubt > square(analysis.samples.noise.sigma) / 2 &&
         doubt > square(tolerable_drift);
}

}  // namespace

TaskBatch::TaskBatch(const Trials& trials, const Analyses& analyses)
    : trials_(&trials), analyses_(&analyses) {
  for (const Task& task : trials.record().pending) {
    busy_.insert(task.subjects.begin(), task.subjects.end());
  }
}

std::vector<Index> TaskBatch::being_tried() const {
  std::vector<Index> commits;
  for (const Subject& subject : busy_) {
    if (const auto commit = trials_->graph().find(subject.commit);
        commit && !trials_->is_tried(subject)) {
      commits.push_back(*commit);
    }
  }
  return commits;
}

void TaskBatch::add(Task task, bool of_build) {
  const ComparableBuilds& builds = trials_->builds();
  // Its runs would be set aside, and so be asked for again and again.
  const auto odd = std::ranges::find_if_not(
      task.subjects, [&](const Subject& subject) { return builds.latest_counts(subject); });
  if (task.kind == Task::Kind::Run && odd != task.subjects.end() && !of_build) {
    task = rebuild(*odd, "because its last build is unlike the others");
  }
  if (builds.reuse_misled() &&
      (task.kind == Task::Kind::Build || task.kind == Task::Kind::RoundTrip)) {
    task = rebuild(task.subjects.front(), task.purpose);
  }
  if (tasks_.size() < trials_->policy().slots) {
    tasks_.push_back(std::move(task));
  }
}

void TaskBatch::check(const Task& task, bool of_build) {
  const auto is_built = [&](const Subject& subject) { return trials_->record().can_run(subject); };
  const auto unbuilt = std::ranges::find_if_not(task.subjects, is_built);
  if (task.kind == Task::Kind::Run && unbuilt != task.subjects.end()) {
    build(*unbuilt, Task::Kind::Build);
  } else if (std::ranges::none_of(task.subjects,
                                  [&](const Subject& each) { return busy_.contains(each); })) {
    busy_.insert(task.subjects.begin(), task.subjects.end());
    add(task, of_build);
  }
}

void TaskBatch::build(const Subject& subject, Task::Kind kind, const std::string& purpose) {
  if (busy_.insert(subject).second) {
    add({kind, {subject}, purpose});
  }
}

void TaskBatch::measure(const std::vector<Subject>& subjects, std::size_t runs,
                        Task::Kind build_kind, const std::string& purpose) {
  bool ready = !subjects.empty();
  for (const Subject& subject : subjects) {
    const bool built = trials_->find(subject) != nullptr;
    ready = ready && built && !busy_.contains(subject);
    if (!built) {
      build(subject, build_kind, purpose);
    }
  }
  if (!ready || full()) {
    return;
  }
  busy_.insert(subjects.begin(), subjects.end());
  std::vector<Subject> block = interleave(subjects, runs);
  if (const auto reference = reference_for(subjects)) {
    const auto middle = (block.size() + trials_->record().runs.size() % 2) / 2;
    block.insert(block.begin() + static_cast<std::ptrdiff_t>(middle), *reference);
  }
  add({Task::Kind::Run, std::move(block)});
}

/// The build whose level is best known, when the machine's speed has to be read from it.
std::optional<Subject> TaskBatch::reference_for(const std::vector<Subject>& subjects) const {
  const bool exact = std::ranges::all_of(*analyses_, [](const Analysis& analysis) {
    return !analysis.searched || analysis.samples.noise.exact();
  });
  const bool due =
      tasks_.empty() && trials_->record().pending.empty() && check_is_due(*trials_, exact);
  if (subjects.size() > 1 || !(due || std::ranges::any_of(*analyses_, needs_reference))) {
    return std::nullopt;
  }
  const std::size_t artifact = trials_->find(subjects.front())->artifact;
  const Trial* best = nullptr;
  const auto merit = [this](const Trial& trial) {
    const Attempts& attempts = trials_->attempts(trial.artifact);
    return real(attempts.good) - real(attempts.failed);
  };
  for (const Trial& trial : trials_->all()) {
    if (trial.works() && trial.artifact != artifact && (!best || merit(trial) > merit(*best))) {
      best = &trial;
    }
  }
  return best ? std::optional(best->subject) : std::nullopt;
}

/// ABBA, with A drawn by lot at first and then taken in turn: neither a steady drift nor the order
/// of runs favours a commit.
std::vector<Subject> TaskBatch::interleave(std::vector<Subject> subjects, std::size_t runs) const {
  const std::vector<RunRecord>& earlier = trials_->record().runs;
  std::seed_seq seed{trials_->policy().seed, std::uint64_t{earlier.size()},
                     std::uint64_t{trials_->find(subjects.front())->commit}};
  bool reverse = std::minstd_rand(seed)() > std::minstd_rand::max() / 2;
  const auto block_of = [&](std::size_t run) { return earlier[run].observation.block; };
  for (std::size_t i = 0; i + 1 < earlier.size(); ++i) {
    const bool opens = (i == 0 || block_of(i - 1) != block_of(i)) && block_of(i) == block_of(i + 1);
    if (opens && std::ranges::is_permutation(
                     subjects, std::array{earlier[i].subject, earlier[i + 1].subject})) {
      reverse = earlier[i].subject == subjects.front();
    }
  }
  std::vector<Subject> block;
  for (std::size_t round = 0; round < runs; ++round) {
    if (std::exchange(reverse, true)) {
      std::ranges::reverse(subjects);
    }
    block.insert(block.end(), subjects.begin(), subjects.end());
  }
  return block;
}

}  // namespace culprit::search
