#include "search/findings/step_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include "search/check_tuning.h"
#include "search/findings/levels.h"

namespace culprit::search {
namespace {

using Reason = model::OpenStep::Reason;

/// How often the commits of a level must come out the same again. Odd builds make a peak wherever
/// they fall, but a stair only next to a real step.
int rebuilds_of_a_level(Level::Shape shape, bool is_lone) {
  if (shape == Level::Shape::Stair) {
    return is_lone ? 2 : 1;
  }
  return (shape == Level::Shape::Peak ? 3 : 2) + (is_lone ? 2 : 0);
}

class StepExperiments {
 public:
  StepExperiments(const Analysis& analysis, const model::Span& span, const Node& before,
                  const Node& after, Checks& checks)
      : analysis_(analysis),
        span_(span),
        nodes_{&before, &after},
        sides_{before.trial->subject, after.trial->subject},
        checks_(checks) {}

  std::optional<Reason> doubt(bool urgent) {
    for (const Node* node : nodes_) {
      const double runs = real(analysis_.samples.of(*node).size());
      // A run that agrees counts for a little less than one.
      if (2 * std::ceil(node->pooled.inliers - 0.25) - runs >= lead_of_agreeing_runs ||
          runs >= real(most_disagreeing_runs)) {
        continue;
      }
      if (analysis_.trials.attempts(node->trial->artifact).all() >= most_runs) {
        return Reason::Noise;
      }
      constexpr auto purpose = "to see that its figure repeats";
      const Subject& side = node->trial->subject;
      checks_.emplace(Stage::Steps, builds_.latest_counts(side) ? run_in_turn({side}, 1, purpose)
                                                                : rebuild(side, purpose));
      return Reason::Unfinished;
    }
    return builds_.repeat() == false ? doubt_after_rounds() : doubt_after_rebuild(urgent);
  }

 private:
  Level level_at(std::size_t side) const {
    return level_of(analysis_, *nodes_.at(side), analysis_.measured(*nodes_[0], *nodes_[1]).mean);
  }

  /// Later ones must not make a step that was named need more.
  int commits_built_on_the_way() const {
    const auto first_built = [this](const Subject& subject) {
      const std::vector<Build>& builds = builds_.builds_of(subject);
      return builds.empty() ? std::numeric_limits<std::int64_t>::max() : builds.front().order;
    };
    const std::int64_t last = std::max(first_built(sides_[0]), first_built(sides_[1]));
    return static_cast<int>(
        std::ranges::count_if(analysis_.trials.record().builds | std::views::keys,
                              [&](const Subject& each) { return first_built(each) <= last; }));
  }

  /// The rebuilds that show a side of the step to be no odd build. Those that other commits of its
  /// level have had, `shared`, count too.
  int rebuilds_for(const Level& level, int shared = 0) const {
    const int commits = static_cast<int>(level.subjects.size());
    const int builds = static_cast<int>(analysis_.trials.record().builds.size());
    const bool is_short = analysis_.trials.graph().last_position() <= short_range ||
                          commits_built_on_the_way() <= few_builds;
    // Such a range leaves little room between a step and its ends.
    if (is_short && level.shape == Level::Shape::End && commits > 1) {
      return 0;
    }
    const bool is_peak = level.shape == Level::Shape::Peak;
    const int spared =
        is_peak ? 0 : std::max(builds - builds_of_one_bisection, 0) / builds_that_spare_a_rebuild;
    const int most =
        is_short ? 1 : std::max(rebuilds_of_a_level(level.shape, commits == 1) - spared, 1);
    const int least = is_peak && !is_short && commits <= narrow_peak ? 1 : 0;
    const int rebuilds =
        std::clamp(most + commits_that_spare_no_rebuild - commits - shared, least, most);
    if (is_short || span_.difference.magnitude > largest_oddness || builds_.repeat() == false) {
      return rebuilds;
    }
    const int alike = level.shape == Level::Shape::Stair ? 0 : builds_of_a_near_level - spared;
    return std::max({rebuilds, alike - commits - shared, 1});
  }

  int rebuilds_of(const Subject& subject) const {
    return std::max(static_cast<int>(builds_.builds_of(subject).size()) - 1, 0);
  }

  std::optional<Reason> doubt_after_rebuild(bool urgent) {
    if (auto check = builds_.to_build_alike(sides_[0], sides_[1])) {
      checks_.emplace(Stage::Steps, std::move(*check));
      return Reason::Unfinished;
    }
    for (const std::size_t side : {0, 1}) {
      const Level level = level_at(side);
      int shared = 0;
      for (const Subject& other : level.subjects) {
        shared += other == sides_.at(side) ? 0 : rebuilds_of(other);
      }
      if (rebuilds_of(sides_.at(side)) < rebuilds_for(level, shared)) {
        checks_.emplace(urgent || level.subjects.size() == 1 ? Stage::Steps : Stage::LateSteps,
                        rebuild_beside(sides_.at(side), sides_.at(1 - side),
                                       "to rule out that this one build was odd"));
        return Reason::Unfinished;
      }
    }
    return std::nullopt;
  }

  /// The builds of both sides in their order, but for each one's first: the search chose the pair
  /// for the difference that those showed.
  std::map<std::int64_t, std::pair<std::size_t, Artifact>> fresh_builds() const {
    std::map<std::int64_t, std::pair<std::size_t, Artifact>> fresh;
    for (const std::size_t side : {0, 1}) {
      const std::vector<Build>& builds = builds_.builds_of(sides_.at(side));
      for (std::size_t i = 1; i < builds.size(); ++i) {
        if (builds[i].fresh) {
          fresh[builds[i].order] = {side, builds[i].artifact};
        }
      }
    }
    return fresh;
  }

  std::optional<Reason> doubt_after_rounds() {
    constexpr auto purpose = "to compare fresh builds, as builds do not repeat";
    const auto& metrics = analysis_.trials.record().metrics;
    const std::size_t metric = analysis_.metric;
    const double measured = relative_change(span_.difference.before, span_.difference.after);
    const double size =
        std::copysign(std::max(std::abs(measured), metrics[metric].threshold), measured);
    const std::size_t runs = levels_.runs_to_see(size, metric);
    const Level one = level_at(0);
    const Level other = level_at(1);
    const bool is_peak = one.shape == Level::Shape::Peak || other.shape == Level::Shape::Peak;
    const int most = is_peak ? lead_of_a_peak : lead_where_builds_vary;
    int needed =
        builds_.vary_as_much_as(span_, metric)
            ? most
            : std::min(most, lead_of_rounds + std::max(rebuilds_for(one), rebuilds_for(other)));

    std::array<std::optional<Artifact>, 2> round;
    int lead = 0;
    int rounds = 0;
    // Builds with the same bytes as before still need runs of their own, or one error of
    // measurement would count in every round.
    std::map<std::array<std::optional<Artifact>, 2>, std::size_t> runs_used;
    for (const auto& [order, build] : fresh_builds()) {
      round.at(build.first) = build.second;
      const auto change = round[0] && round[1] ? levels_.paired_change(*round[0], *round[1], metric,
                                                                       runs_used[round] + runs)
                                               : std::nullopt;
      if (change) {
        const bool shown = *change / size >= 0.5;
        lead += shown ? 1 : -1;
        needed = shown ? needed : most;
        ++rounds;
        runs_used[round] += runs;
        round = {};
      }
      if (lead >= needed) {
        return std::nullopt;
      }
    }
    if (rounds >= most_rounds_of_builds || lead <= -std::min(needed, lead_where_builds_vary) ||
        is_stuck(round, runs_used[round] + runs)) {
      return Reason::Builds;
    }
    for (const std::size_t side : {0, 1}) {
      if (!round.at(side)) {
        checks_.emplace(Stage::Steps, rebuild(sides_.at(side), purpose));
      }
    }
    if (round[0] && round[1]) {
      checks_.emplace(Stage::Steps, run_in_turn({sides_[0], sides_[1]}, runs, purpose));
    }
    return Reason::Unfinished;
  }

  /// The round's builds have had ample runs, and still too few gave a figure.
  bool is_stuck(const std::array<std::optional<Artifact>, 2>& round, std::size_t runs) const {
    constexpr std::size_t ample = 20;
    return round[0] && round[1] &&
           std::min(levels_.failures(*round[0]).runs, levels_.failures(*round[1]).runs) >
               ample * runs;
  }

  const Analysis& analysis_;
  const ArtifactLevels& levels_ = analysis_.trials.levels();
  const ComparableBuilds& builds_ = analysis_.trials.builds();
  const model::Span& span_;
  std::array<const Node*, 2> nodes_;
  std::array<Subject, 2> sides_;
  Checks& checks_;
};

}  // namespace

std::optional<Reason> doubt_about_step(const Analysis& analysis, const model::Span& span,
                                       const Node& before, const Node& after, bool urgent,
                                       Checks& checks) {
  return StepExperiments(analysis, span, before, after, checks).doubt(urgent);
}

bool minor_step_stands(const Trials& trials, const Subject& before, const Subject& after,
                       Checks& checks) {
  const ComparableBuilds& builds = trials.builds();
  if (builds.made_round_trip(before, after)) {
    return true;
  }
  if (builds.fresh_builds_of(before) == 0 || builds.fresh_builds_of(after) == 0) {
    if (builds.repeat() != false) {
      checks.emplace(Stage::LateSteps, builds.to_build_alike(before, after).value());
    }
    return false;
  }
  return builds.repeat() == true &&
         std::ranges::any_of(trials.record().builds, [&](const auto& entry) {
           const Subject& witness = entry.first;
           return (witness == before || builds.built_within(before, witness)) &&
                  (witness == after || builds.built_within(after, witness));
         });
}

void vet_ends_of(const Analysis& analysis, const model::Span& span, Checks& checks) {
  constexpr auto purpose = "because builds vary";
  const Trials& trials = analysis.trials;
  if (!trials.builds().vary_as_much_as(span, analysis.metric)) {
    return;
  }
  for (const Subject& end : {trials.subject(span.before), trials.subject(span.after)}) {
    const std::vector<Build>& builds = trials.builds().builds_of(end);
    if (trials.builds().fresh_builds_of(end) == 1 || (builds.size() == 1 && !builds.back().fresh)) {
      checks.emplace(Stage::Steps, rebuild(end, purpose));
    } else if (!builds.empty() && !trials.levels().known(builds.back().artifact)) {
      checks.emplace(Stage::Steps, run_in_turn({end}, trials.levels().runs_to_compare(), purpose));
    }
  }
}

}  // namespace culprit::search
