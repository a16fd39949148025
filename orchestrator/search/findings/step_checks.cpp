#include "search/findings/step_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include "search/check_tuning.h"
#include "search/findings/odd_builds.h"

namespace culprit::search {
namespace {

using Reason = model::OpenStep::Reason;

class StepExperiments {
 public:
  StepExperiments(const Analysis& analysis, const StepCandidate& step, const model::Span& span,
                  Checks& checks)
      : analysis_(analysis),
        step_(step),
        span_(span),
        sides_{step.bracket->before, step.bracket->after},
        checks_(checks) {}

  std::optional<Reason> doubt(bool urgent) {
    constexpr auto purpose = "to see that its figure repeats";
    std::vector<Subject> unsure;
    for (const Subject& side : sides_) {
      const Node* node = analysis_.samples.find(side);
      const double runs = real(analysis_.samples.of(*node).size());
      // A run that agrees counts for a little less than one.
      if (2 * std::ceil(node->pooled.inliers - 0.25) - runs >= lead_of_agreeing_runs ||
          runs >= real(most_disagreeing_runs)) {
        continue;
      }
      if (analysis_.trials.attempts(node->trial->artifact).all() >= most_runs) {
        return Reason::Noise;
      }
      if (!builds_.latest_counts(side)) {
        checks_.emplace(Stage::Steps, rebuild(side, purpose));
        return Reason::Unfinished;
      }
      unsure.push_back(side);
    }
    if (!unsure.empty()) {
      checks_.emplace(Stage::Steps, run_in_turn(unsure, 1, purpose));
      return Reason::Unfinished;
    }
    return builds_.repeat() == false ? doubt_after_rounds() : doubt_after_rebuild(urgent);
  }

 private:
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

  int rebuilds_for(const Subject& side, bool vary = false) const {
    const int wanted =
        rebuilds_against_oddness(analysis_, step_, *analysis_.samples.find(side), vary);
    const bool is_short = analysis_.trials.graph().last_position() <= short_range ||
                          commits_built_on_the_way() <= few_builds;
    return is_short && !vary ? std::min(wanted, is_backed_by_an_end(side) ? 0 : 1) : wanted;
  }

  /// Whether it shares its level with another commit, and that is the level of an end.
  bool is_backed_by_an_end(const Subject& side) const {
    const MetricSamples& samples = analysis_.samples;
    const auto is_alike = [&](const Node& node) {
      return std::abs(analysis_.measured(*samples.find(side), node).mean /
                      step_.change->size.mean) < 0.5;
    };
    return std::ranges::count_if(samples.nodes, is_alike) > 1 &&
           (is_alike(samples.nodes[samples.main_line.front()]) ||
            is_alike(samples.nodes[samples.main_line.back()]));
  }

  std::optional<Reason> doubt_after_rebuild(bool urgent) {
    if (auto check = builds_.to_build_alike(sides_[0], sides_[1])) {
      checks_.emplace(Stage::Steps, std::move(*check));
      return Reason::Unfinished;
    }
    for (const std::size_t side : {0, 1}) {
      const int wanted = rebuilds_for(sides_.at(side));
      if (std::ssize(builds_.builds_of(sides_.at(side))) <= wanted) {
        checks_.emplace(urgent ? Stage::Steps : Stage::LateSteps,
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
    const auto lead_if = [this](bool vary) {
      return std::max(
          {lead_of_rounds, rebuilds_for(sides_[0], vary), rebuilds_for(sides_[1], vary)});
    };
    const int most = lead_if(true);
    int needed = lead_if(builds_.vary_as_much_as(span_, metric));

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
    if (rounds >= most_rounds_of_builds || lead <= -lead_against ||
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
  const StepCandidate& step_;
  const model::Span& span_;
  std::array<Subject, 2> sides_;
  Checks& checks_;
};

}  // namespace

std::optional<Reason> doubt_about_step(const Analysis& analysis, const StepCandidate& step,
                                       const model::Span& span, bool urgent, Checks& checks) {
  return StepExperiments(analysis, step, span, checks).doubt(urgent);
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
