#include "proof/verify/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "history/reverting.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::proof {
namespace {

/// Oldest first, without `ancestor`.
std::vector<model::CommitId> commits_after(const history::Repository& repository,
                                           const model::CommitId& ancestor,
                                           const model::CommitId& descendant) {
  std::vector<model::CommitId> commits = repository.path(ancestor, descendant);
  commits.erase(commits.begin());
  return commits;
}

model::CommitId resolve_fix(const history::Repository& repository, const model::CommitId& base,
                            const std::string& revision) {
  const model::CommitId commit = repository.resolve(revision);
  if (repository.is_ancestor(commit, base)) {
    throw model::InputError(fmt::format("the new end, {}, already has {}. Name a fix that it lacks",
                                        base.brief(), revision));
  }
  return commit;
}

std::vector<model::CommitId> commits_of_branch(const history::Repository& repository,
                                               const model::CommitId& base,
                                               const std::string& branch) {
  constexpr std::size_t most = 200;
  const model::CommitId tip = resolve_fix(repository, base, branch);
  const auto fork = repository.merge_base(base, tip);
  std::vector<model::CommitId> commits =
      fork ? commits_after(repository, *fork, tip) : std::vector<model::CommitId>();
  if (commits.empty() || commits.size() > most) {
    throw model::InputError(
        fmt::format("{} is not within {} commits of the new end's history, so it is more than a "
                    "fix. Name the fix's own commits with --commit, or use `culprit compare`",
                    branch, most));
  }
  return commits;
}

/// The commit before the first later step that goes the other way, which may have undone `step`.
std::optional<model::CommitId> last_commit_before_undoing(const history::Repository& repository,
                                                          const model::Report& report,
                                                          const model::Span& step) {
  std::optional<model::CommitId> earliest;
  for (const model::Step& other : report.steps) {
    const model::Span& later = other.span;
    if (later.metric == step.metric && later.difference.regression != step.difference.regression &&
        repository.is_ancestor(step.after, later.before) &&
        (!earliest || repository.is_ancestor(later.before, *earliest))) {
      earliest = later.before;
    }
  }
  return earliest;
}

}  // namespace

Trial undoing(const history::Repository& repository, const state::Target& base,
              const model::Span& step) {
  const std::vector<model::CommitId> commits = commits_after(repository, step.before, step.after);
  const std::string what =
      commits.size() == 1 ? step.after.brief() : step.before.brief() + ".." + step.after.brief();
  Trial trial{.base = base, .changed = base};
  if (step.side == model::Side::Old) {
    trial.name = "cherry-pick of " + what;
    trial.changed.cherry_pick = commits;
  } else {
    trial.name = "revert of " + what;
    trial.changed.revert.assign(commits.rbegin(), commits.rend());
  }
  return trial;
}

Trial fixing(const history::Repository& repository, const state::Target& base, const Fix& fix) {
  Trial trial{.base = base, .changed = base};
  std::vector<std::string> parts;
  if (!fix.branch.empty()) {
    trial.changed.cherry_pick = commits_of_branch(repository, *base.commit, fix.branch);
    parts.push_back("branch " + fix.branch);
  }
  for (const std::string& revision : fix.commits) {
    trial.changed.cherry_pick.push_back(resolve_fix(repository, *base.commit, revision));
    parts.push_back("cherry-pick of " + trial.changed.cherry_pick.back().brief());
  }
  for (const std::filesystem::path& patch : fix.patches) {
    trial.changed.patches.push_back(std::filesystem::absolute(patch).lexically_normal());
    parts.push_back(patch.filename());
  }
  trial.name = fmt::format("{}", fmt::join(parts, " and "));
  return trial;
}

model::CommitId last_working_commit(const model::Report& report, const std::string& metric) {
  for (const model::MetricReport& each : report.metrics) {
    if (each.metric.name == metric && !each.levels.empty()) {
      const model::Position last =
          std::ranges::max(each.levels, {}, &model::Level::position).position;
      const auto point = std::ranges::find(report.points, last, &model::Point::position);
      return point == report.points.end() ? report.new_end : point->commit;
    }
  }
  return report.new_end;
}

std::vector<Trial> other_undoings(
    const history::Repository& repository, const model::Report& report, const model::Span& step,
    const state::Target& end,
    const std::function<state::Target(const model::CommitId&)>& target_at) {
  constexpr std::size_t longest_series = 12;
  if (step.side == model::Side::Old) {
    return {undoing(repository, target_at(step.before), step)};
  }
  const model::CommitId& tip = end.commit.value();
  std::vector<Trial> trials;
  if (repository.is_ancestor(step.after, tip)) {
    const auto undone = last_commit_before_undoing(repository, report, step);
    // A later step that goes the other way need not be the one that is in the way.
    for (const model::CommitId& last : {undone.value_or(tip), tip}) {
      const auto latest = history::latest_that_reverts(repository, step.before, step.after, last);
      if (latest != tip && latest != step.after &&
          (trials.empty() || trials[0].base.commit != latest)) {
        trials.push_back(undoing(repository, target_at(latest), step));
      }
    }
    const auto series =
        history::commits_built_on(repository, step.before, step.after, tip, longest_series);
    if (!series.empty() && !undone) {
      Trial& whole = trials.emplace_back(undoing(repository, end, step));
      whole.changed.revert.insert(whole.changed.revert.begin(), series.rbegin(), series.rend());
      whole.name += fmt::format(" and of {} in the same files",
                                support::count_of(series.size(), "later commit"));
    }
  }
  if (step.after != tip) {
    trials.push_back(undoing(repository, target_at(step.after), step));
  }
  return trials;
}

}  // namespace culprit::proof
