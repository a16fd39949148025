#include "search/builds/comparable_builds.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "search/check_tuning.h"
#include "search/failures/always_fails.h"

namespace culprit::search {
namespace {

std::vector<Build> fresh_among(std::vector<Build> builds) {
  std::erase_if(builds, [](const Build& build) { return !build.fresh; });
  return builds;
}

}  // namespace

ComparableBuilds::ComparableBuilds(const Record& record, const ArtifactLevels& levels)
    : record_(record), levels_(levels) {
  for (const auto& [subject, history] : record.builds) {
    const auto fresh = std::ranges::find_if(history.successes, &Build::fresh);
    reuse_misled_ =
        reuse_misled_ || (fresh != history.successes.end() &&
                          std::any_of(history.successes.begin(), fresh, [&](const Build& build) {
                            return levels.difference(build.artifact, fresh->artifact) != 0;
                          }));
  }
  // What passed for a move may have been chance, if later builds turn out to vary by it.
  if (look_for_moves(false) && moved_at_) {
    look_for_moves(true);
  }
  const bool waits_for_witness = !checks_.empty();
  for (const auto& [subject, builds] : builds_) {
    const std::vector<Build> fresh = fresh_among(builds);
    if (!repeat_ && std::ranges::any_of(builds, [](const Build& build) {
          return build.came_back_from.has_value();
        })) {
      repeat_ = true;
    }
    for (const Build& build : fresh) {
      // A reused tree that gave the same bytes speaks for it, and one that gave others was stale.
      if (std::ranges::count(builds, build.artifact, &Build::artifact) > 1 && !repeat_) {
        repeat_ = true;
      }
      if (build.artifact != fresh.front().artifact) {
        repeat_ = false;
      }
    }
    if (!waits_for_witness) {
      choose_typical_builds(subject, fresh);
    }
  }
}

std::vector<ComparableBuilds::Change> ComparableBuilds::changes() const {
  std::vector<Change> found;
  for (const auto& [subject, builds] : builds_) {
    std::optional<Build> last;
    for (const Build& build : builds) {
      if (!build.fresh || !levels_.known(build.artifact)) {
        continue;
      }
      if (const int difference = last ? levels_.difference(last->artifact, build.artifact) : 0) {
        found.push_back({subject, *last, build, difference});
      }
      last = build;
    }
  }
  std::ranges::sort(found, {}, [](const Change& change) { return change.after.order; });
  return found;
}

bool ComparableBuilds::vary_as_much_as(const model::Span& span, std::size_t metric) const {
  const double size = std::abs(relative_change(span.difference.before, span.difference.after));
  return vary_ && std::ranges::any_of(changes(), [&](const Change& change) {
           const auto seen = levels_.change(change.before.artifact, change.after.artifact, metric);
           return !seen || margin_over_changes * std::abs(*seen) >= size;
         });
}

std::optional<Task> ComparableBuilds::to_repeat(const Subject& subject, Artifact artifact) const {
  if (levels_.failures(artifact).runs >= runs_of_a_changed_build || !record_.can_run(subject) ||
      builds_of(subject).back().artifact != artifact) {
    return std::nullopt;
  }
  return run_in_turn({subject}, 1, "to see whether its builds really measure differently");
}

ComparableBuilds::Witnesses ComparableBuilds::witnesses_of(const Change& change) const {
  constexpr auto purpose = "to see whether the build environment has moved";
  Witnesses witnesses;
  std::map<std::int64_t, Task> untried;
  for (const auto& [subject, all] : builds_) {
    const std::vector<Build> builds = fresh_among(all);
    const auto before =
        std::ranges::find_if(builds.rbegin(), builds.rend(), [&](const Build& build) {
          return build.order < change.before.order && levels_.known(build.artifact);
        });
    if (subject == change.subject || before == builds.rend() || !record_.can_run(subject)) {
      continue;
    }
    const auto after = std::ranges::find_if(builds, [&](const Build& build) {
      return build.order > change.after.order && levels_.known(build.artifact);
    });
    if (after != builds.end()) {
      const bool alike = levels_.difference(before->artifact, after->artifact) == change.difference;
      ++(alike ? witnesses.changed : witnesses.unchanged);
    } else if (builds.back().order > change.after.order) {
      // Fewer runs could not show that it no longer works.
      const std::size_t runs = std::abs(change.difference) == 1
                                   ? failures_that_condemn(levels_.intermittent_failures())
                                   : levels_.runs_to_compare();
      untried[-before->order] = run_in_turn({subject}, runs, purpose);
    } else {
      untried[before->order] = rebuild(subject, purpose);
    }
  }
  for (auto& [order, check] : untried) {
    witnesses.untried.push_back(std::move(check));
  }
  return witnesses;
}

bool ComparableBuilds::look_for_moves(bool known_to_vary) {
  for (const auto& [subject, history] : record_.builds) {
    builds_[subject] = reuse_misled_ ? fresh_among(history.successes) : history.successes;
  }
  moved_at_.reset();
  checks_.clear();
  bool by_chance = known_to_vary;
  std::set<int> differences;  // Since the last move.
  for (const Change& change : changes()) {
    if (moved_at_ && change.before.order < moved_at_->order) {
      continue;
    }
    // To believe in a change costs many builds, and the next build would make it too late to ask.
    if (auto check = by_chance ? std::nullopt : to_repeat(change.subject, change.after.artifact)) {
      checks_.push_back(std::move(*check));
      break;
    }
    differences.insert(change.difference);
    const Witnesses witnesses = witnesses_of(change);
    const std::size_t all = witnesses.changed + witnesses.unchanged + witnesses.untried.size();
    const std::size_t needed = by_chance || witnesses.unchanged > 0
                                   ? witnesses_among_varying_builds
                                   : std::clamp(all, least_witnesses, witnesses_of_a_move);
    if (witnesses.changed >= needed && witnesses.changed > 2 * witnesses.unchanged) {
      moved_at_ = change.after;
      // It explains the earlier changes that went its own way, and no others.
      known_to_vary = known_to_vary || std::exchange(differences, {}).size() > 1;
      by_chance = vary_ = known_to_vary;
      for (auto& [subject, builds] : builds_) {
        std::erase_if(builds, [&](const Build& build) { return build.order < change.after.order; });
      }
      continue;
    }
    vary_ = true;
    const bool suspect = !by_chance || witnesses.changed >= least_witnesses;
    if (suspect && witnesses.unchanged == 0 && !witnesses.untried.empty()) {
      checks_.push_back(witnesses.untried.front());
      break;
    }
    by_chance = by_chance || witnesses.unchanged > 0;
  }
  return by_chance;
}

void ComparableBuilds::choose_typical_builds(const Subject& subject,
                                             const std::vector<Build>& builds) {
  if (!vary_ || builds.size() < 2 || !record_.can_run(subject)) {
    return;
  }
  std::vector<Artifact> measured;
  for (const Build& build : builds) {
    if (levels_.known(build.artifact)) {
      measured.push_back(build.artifact);
    }
  }
  const auto builds_like = [&](Artifact one) {
    return static_cast<std::size_t>(std::ranges::count_if(
        measured, [&](Artifact other) { return levels_.difference(one, other) == 0; }));
  };
  std::size_t agreeing = 0;
  Artifact typical = 0;
  for (const Artifact one : measured) {
    if (const std::size_t count = builds_like(one); count >= agreeing) {
      agreeing = count;
      typical = one;
    }
  }
  const bool settled = 2 * agreeing >= measured.size() + lead_of_typical_builds;
  if (agreeing == measured.size() || (!settled && builds.size() >= most_builds_to_choose_from)) {
    return;
  }
  typical_[subject] = typical;
  if (settled) {
    return;
  }
  constexpr auto purpose = "because its builds measure differently";
  const Artifact latest = builds.back().artifact;
  if (!levels_.known(latest)) {
    checks_.push_back(run_in_turn({subject}, levels_.runs_to_compare(), purpose));
    return;
  }
  const auto repeat = builds_like(latest) == 1 ? to_repeat(subject, latest) : std::nullopt;
  checks_.push_back(repeat.value_or(rebuild(subject, purpose)));
}

const std::vector<Build>& ComparableBuilds::builds_of(const Subject& subject) const {
  static const std::vector<Build> none;
  return builds_.contains(subject) ? builds_.at(subject) : none;
}

std::size_t ComparableBuilds::fresh_builds_of(const Subject& subject) const {
  return static_cast<std::size_t>(std::ranges::count_if(builds_of(subject), &Build::fresh));
}

bool ComparableBuilds::counts(const Subject& subject, Artifact artifact) const {
  const auto typical = typical_.find(subject);
  const bool drops_builds = moved_at_ || reuse_misled_;
  return (!drops_builds ||
          std::ranges::count(builds_of(subject), artifact, &Build::artifact) > 0) &&
         (typical == typical_.end() || levels_.difference(typical->second, artifact) == 0);
}

bool ComparableBuilds::latest_counts(const Subject& subject) const {
  const std::vector<Build>& builds = builds_of(subject);
  return builds.empty() ? !moved_at_ && !reuse_misled_ : counts(subject, builds.back().artifact);
}

Record ComparableBuilds::comparable() const {
  Record kept{.metrics = record_.metrics,
              .builds = record_.builds,
              .no_figure = record_.no_figure,
              .pending = record_.pending,
              .hints = record_.hints};
  std::erase_if(kept.builds, [&](const auto& entry) {
    return record_.can_run(entry.first) && builds_of(entry.first).empty();
  });
  for (auto& [subject, build] : kept.builds) {
    if (typical_.contains(subject)) {
      build.artifact = typical_.at(subject);
    }
  }
  bool paused = false;
  for (const RunRecord& run : record_.runs) {
    paused = paused || run.observation.after_pause;
    if (counts(run.subject, run.artifact)) {
      kept.runs.emplace_back(run).observation.after_pause = std::exchange(paused, false);
    }
  }
  return kept;
}

bool ComparableBuilds::built_within(const Subject& subject, const Subject& witness) const {
  const std::vector<Build>& around = builds_of(witness);
  if (around.empty() || !around.back().fresh) {
    return false;
  }
  // Where builds repeat, other bytes came from a stale tree and say nothing of the environment.
  const auto first = repeat_ == false
                         ? std::ranges::find_if(around, &Build::fresh)
                         : std::ranges::find(around, around.back().artifact, &Build::artifact);
  return std::ranges::any_of(builds_of(subject), [&](const Build& build) {
    return build.fresh && first->order < build.order && build.order < around.back().order;
  });
}

bool ComparableBuilds::made_round_trip(const Subject& one, const Subject& other) const {
  return std::ranges::count(builds_of(one), other, &Build::came_back_from) > 0 ||
         std::ranges::count(builds_of(other), one, &Build::came_back_from) > 0;
}

std::optional<Task> ComparableBuilds::to_build_alike(const Subject& one,
                                                     const Subject& other) const {
  if (made_round_trip(one, other) || built_within(one, other) || built_within(other, one)) {
    return std::nullopt;
  }
  const auto last_fresh = [this](const Subject& subject) {
    const std::vector<Build> builds = fresh_among(builds_of(subject));
    return builds.empty() ? 0 : builds.back().order;
  };
  const auto [older, newer] =
      last_fresh(one) < last_fresh(other) ? std::pair(one, other) : std::pair(other, one);
  return rebuild_beside(older, newer, "to see that the difference follows the commit");
}

}  // namespace culprit::search
