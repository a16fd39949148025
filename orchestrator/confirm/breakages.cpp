#include "confirm/breakages.h"

#include <algorithm>
#include <cmath>

#include "confirm/steps.h"

namespace culprit::confirm {
namespace {

/// If the two only failed now and then, at whatever rate, so many failures of a commit and good
/// runs of its parent would be seen less than once in 150 times.
constexpr std::size_t least_failures = 3;
constexpr std::size_t runs_of_a_working_parent = 5;
/// Where runs do fail now and then: the chance of taking such a commit for one that always fails.
constexpr double false_breakage = 1e-5;
constexpr double least_rate = 0.2;
constexpr double most_failures = 40;

constexpr auto failure_purpose = "to see that the failure follows the commit";

class Breakages {
 public:
  Breakages(const Evidence& evidence, const ArtifactLevels& levels, const ComparableBuilds& builds,
            const model::Ancestry& ancestry)
      : evidence_(evidence), levels_(levels), builds_(builds), ancestry_(ancestry) {}

  /// What it takes to be sure that the commit fails; nothing if that is sure.
  std::optional<Check> to_confirm(const model::CommitId& commit) const {
    for (auto entry = evidence_.record.builds.lower_bound({commit, 0});
         entry != evidence_.record.builds.end() && entry->first.commit == commit; ++entry) {
      const auto& [subject, build] = *entry;
      if (build.evidence.state == model::BuildState::Broken &&
          !evidence_.builds.at(subject).failure_confirmed) {
        return Check{{Task::Kind::CleanBuild, {subject}}, failure_purpose};
      }
      if (build.evidence.state == model::BuildState::Built && only_fails(subject)) {
        if (auto check = to_confirm_runs(subject)) {
          return check;
        }
      }
    }
    return std::nullopt;
  }

  /// What it takes to be sure that the parent works, as things are now.
  std::optional<Check> to_clear_parent(const model::FailedStretch& failure) const {
    for (const model::CommitId& id : ancestry_.parents(failure.first)) {
      const auto [parent, first] = subjects_of(evidence_, id, failure.first);
      if (!has_passed(parent) || !evidence_.builds.contains(first)) {
        continue;
      }
      const Build& latest = builds_.builds_of(parent).back();
      if (const auto since = evidence_.builds.at(first).failing_since) {
        const bool built_since = latest.fresh && latest.order > *since;
        return built_since || !failure.reaches_new_end
                   ? std::nullopt
                   : std::optional(rebuild(parent, failure_purpose));
      }
      if (auto check = builds_.to_build_alike(parent, first)) {
        return check;
      }
      const std::size_t runs = levels_.failures(latest.artifact).runs;
      if (runs < runs_of_a_working_parent) {
        return run_in_turn({parent}, runs_of_a_working_parent - runs, failure_purpose);
      }
    }
    return std::nullopt;
  }

  /// Whether another commit built between the failed builds of the stretch's two ends. That shows
  /// a lasting breakage as well as a second try would, though not which commit began it.
  bool ends_confirm_each_other(const model::FailedStretch& failure) const {
    const auto [first, last] = subjects_of(evidence_, failure.first, failure.last);
    const auto failed_at = [this](const Subject& subject) {
      const auto history = evidence_.builds.find(subject);
      return history == evidence_.builds.end() ? std::nullopt : history->second.failing_since;
    };
    const auto one = failed_at(first);
    const auto other = failed_at(last);
    return one && other && std::ranges::any_of(evidence_.builds, [&](const auto& entry) {
             return std::ranges::any_of(entry.second.successes, [&](const Build& build) {
               return std::min(*one, *other) < build.order && build.order < std::max(*one, *other);
             });
           });
  }

  /// Makes the steps that lie among the stretch's commits undecided. False if there are none.
  bool hold_back_steps_in(const model::FailedStretch& failure, model::Report& report) const {
    const std::size_t steps = report.steps.size();
    hold_back(report, [&](const model::Step& step) {
      return hides(failure, step) ? std::optional(model::OpenStep::Reason::Unfinished)
                                  : std::nullopt;
    });
    return report.steps.size() < steps;
  }

 private:
  bool hides(const model::FailedStretch& failure, const model::Step& step) const {
    return step.kind == model::Step::Kind::Range &&
           (std::ranges::count(step.candidates, failure.first) > 0 ||
            std::ranges::count(ancestry_.parents(step.span.after), failure.last) > 0);
  }

  bool has_passed(const Subject& subject) const {
    return evidence_.can_run(subject) &&
           std::ranges::any_of(builds_.builds_of(subject), [this](const Build& build) {
             const model::FailureCount count = levels_.failures(build.artifact);
             return count.failed < count.runs;
           });
  }

  bool only_fails(const Subject& subject) const {
    return !has_passed(subject) &&
           std::ranges::any_of(builds_.builds_of(subject), [this](const Build& build) {
             return levels_.known(build.artifact);
           });
  }

  std::optional<Check> to_confirm_runs(const Subject& subject) const {
    std::optional<Subject> control;
    std::size_t failures = 0;
    bool passed_since = false;
    bool failed_again = false;
    const std::vector<Build>& builds = builds_.builds_of(subject);
    for (std::size_t i = 0; i < evidence_.artifacts.size(); ++i) {
      const search::RunRecord& run = evidence_.record.runs[i];
      if (std::ranges::count(builds, evidence_.artifacts[i], &Build::artifact) > 0) {
        ++failures;
        failed_again = passed_since;
      } else if (!run.observation.failure && has_passed(run.subject)) {
        control = run.subject;
        passed_since = failures > 0;
      }
    }
    const std::size_t needed = failures_of_a_broken_commit(levels_);
    if (control && !passed_since) {
      return run_in_turn({*control, subject}, 1, failure_purpose);
    }
    if (failures < needed || (control && !failed_again)) {
      // In small blocks, since one good run ends the question.
      return run_in_turn({subject}, failures + 1 < needed ? 2 : 1, failure_purpose);
    }
    return std::nullopt;
  }

  const Evidence& evidence_;
  const ArtifactLevels& levels_;
  const ComparableBuilds& builds_;
  const model::Ancestry& ancestry_;
};

}  // namespace

std::size_t failures_of_a_broken_commit(const ArtifactLevels& levels) {
  const model::FailureCount seen = levels.intermittent_failures();
  if (seen.failed == 0) {
    return least_failures;
  }
  const double rate =
      std::max(least_rate, model::FailureCount{seen.failed + 1, seen.runs + 2}.rate());
  return static_cast<std::size_t>(
      std::min(most_failures, std::log(false_breakage) / std::log(rate)));
}

PendingChecks confirm_breakages(model::Report& report, const Evidence& evidence,
                                const ArtifactLevels& levels, const ComparableBuilds& builds,
                                const model::Ancestry& ancestry) {
  const Breakages breakages(evidence, levels, builds, ancestry);
  // With nothing to compare with, a second try would prove nothing yet.
  const bool anything_built = std::ranges::any_of(
      evidence.builds, [](const auto& entry) { return !entry.second.successes.empty(); });
  PendingChecks checks;
  std::vector<model::FailedStretch> confirmed;
  for (model::FailedStretch& failure : report.failures) {
    const auto first = breakages.to_confirm(failure.first);
    const auto last = breakages.to_confirm(failure.last);
    const bool at_an_end = failure.reaches_new_end || failure.first == report.old_end;
    const bool hides_step = (first || last) && breakages.hold_back_steps_in(failure, report);
    const auto& urgent = failure.reaches_new_end || !first ? last : first;
    if (urgent &&
        (hides_step || (at_an_end && anything_built && (failure.reaches_new_end || first)))) {
      checks.urgent.push_back(*urgent);
    }
    if (!at_an_end && !failure.first_is_exact && breakages.ends_confirm_each_other(failure)) {
      confirmed.push_back(std::move(failure));
      continue;
    }
    const auto later =
        first || !failure.first_is_exact ? first : breakages.to_clear_parent(failure);
    if (later) {
      checks.later.push_back(*later);
      failure.first_is_exact = false;
    }
    if (!first || !last) {
      confirmed.push_back(std::move(failure));
    }
  }
  report.failures = std::move(confirmed);
  return checks;
}

}  // namespace culprit::confirm
