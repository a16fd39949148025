#include "confirm/steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace culprit::confirm {
namespace {

using Reason = model::OpenStep::Reason;

/// Where builds do not repeat, a round builds both commits afresh and runs them side by side. The
/// rounds that show the step must outnumber the others by this lead. Chance shows a step in at most
/// one round of four, so each more makes an innocent commit at least three times rarer.
constexpr int lead_of_rounds = 2;
constexpr int lead_where_builds_vary = 5;
constexpr int most_rounds = 20;

/// How often a commit must come out the same again if no other shares its level. Odd builds make a
/// peak wherever they fall, but a stair only next to a real step.
int rebuilds_of_a_lone(search::Level::Shape shape) {
  using Shape = search::Level::Shape;
  if (shape == Shape::Stair) {
    return 1;
  }
  return shape == Shape::Peak ? 3 : 2;
}
/// A level that more commits share lacks a rebuild for each: odd builds seldom come in a row.
constexpr int commits_that_spare_no_rebuild = 2;
/// But a search seeks out the odd ones, so a peak of up to so many commits still takes one.
constexpr int narrow_peak = 6;
/// Had builds been odd often, a long search would have met peaks. So for other levels, beyond
/// the builds of one bisection, each few further ones spare a rebuild.
constexpr int builds_of_one_bisection = 17;
constexpr int builds_that_spare_a_rebuild = 7;
/// In so short a range, or with so few commits built, nearly every level is a lone one, which then
/// is no sign of anything.
constexpr std::size_t short_range = 17;
constexpr int few_builds = 7;

class StepExperiments {
 public:
  StepExperiments(const search::Answer& answer, const Evidence& evidence,
                  const ArtifactLevels& levels, const ComparableBuilds& builds)
      : answer_(answer), evidence_(evidence), levels_(levels), builds_(builds) {}

  /// Nothing if the step stands.
  std::optional<Reason> doubt_about(const model::Span& span) {
    const auto [before, after] = subjects_of(evidence_, span.before, span.after);
    return builds_.repeat() == false ? doubt_after_rounds(span, {before, after})
                                     : doubt_after_rebuild(span, before, after);
  }

  /// A search that went on from a build that is merely slow would meet ever more of them.
  void vet_ends_of(const model::Span& span) {
    constexpr auto purpose = "because builds vary";
    const auto [before, after] = subjects_of(evidence_, span.before, span.after);
    for (const Subject& end : {before, after}) {
      const std::vector<Build>& builds = builds_.builds_of(end);
      if (builds_.fresh_builds_of(end) == 1 || (builds.size() == 1 && !builds.back().fresh)) {
        checks.push_back(rebuild(end, purpose));
      } else if (!builds.empty() && !levels_.known(builds.back().artifact)) {
        checks.push_back(run_in_turn({end}, levels_.runs_to_compare(), purpose));
      }
    }
  }

  /// A minor step is worth no build but those that rule out a cache's mistake. It stands if these
  /// or the builds made for others vouch for it.
  bool vouched_for(const model::Span& span) {
    const auto [before, after] = subjects_of(evidence_, span.before, span.after);
    if (builds_.made_round_trip(before, after)) {
      return true;
    }
    if (builds_.fresh_builds_of(before) == 0 || builds_.fresh_builds_of(after) == 0) {
      if (builds_.repeat() != false) {
        later.push_back(builds_.to_build_alike(before, after).value());
      }
      return false;
    }
    return builds_.repeat() == true &&
           std::ranges::any_of(evidence_.builds,
                               [&, one = before, other = after](const auto& entry) {
                                 const Subject& witness = entry.first;
                                 return (witness == one || builds_.built_within(one, witness)) &&
                                        (witness == other || builds_.built_within(other, witness));
                               });
  }

  std::vector<Check> checks;
  std::vector<Check> later;  ///< The planner's next builds may make these needless.

 private:
  const search::Level& level_of(const model::Span& span, const Subject& side) const {
    return answer_.levels.at({span.metric, side.commit});
  }

  /// The rebuilds that show a side of the step to be no odd build. Those that other commits of its
  /// level have had, `shared`, count too.
  int rebuilds_for(const model::Span& span, const Subject& side, int shared = 0) const {
    const search::Level& level = level_of(span, side);
    const int commits = static_cast<int>(level.subjects.size());
    const int builds = static_cast<int>(evidence_.builds.size());
    const bool is_short = answer_.report.length <= short_range || builds <= few_builds;
    // Such a range leaves little room between a step and its ends.
    if (is_short && level.shape == search::Level::Shape::End && commits > 1) {
      return 0;
    }
    const bool is_peak = level.shape == search::Level::Shape::Peak;
    const int spared =
        is_peak ? 0 : std::max(builds - builds_of_one_bisection, 0) / builds_that_spare_a_rebuild;
    const int most = is_short ? 1 : std::max(rebuilds_of_a_lone(level.shape) - spared, 1);
    const int least = is_peak && !is_short && commits <= narrow_peak ? 1 : 0;
    return std::clamp(most + commits_that_spare_no_rebuild - commits - shared, least, most);
  }

  int rebuilds_of(const Subject& subject) const {
    return std::max(static_cast<int>(builds_.builds_of(subject).size()) - 1, 0);
  }

  std::optional<Reason> doubt_after_rebuild(const model::Span& span, const Subject& before,
                                            const Subject& after) {
    if (auto check = builds_.to_build_alike(before, after)) {
      checks.push_back(std::move(*check));
      return Reason::Unfinished;
    }
    for (const Subject& side : {before, after}) {
      const std::vector<Subject>& level = level_of(span, side).subjects;
      int shared = 0;
      for (const Subject& other : level) {
        shared += other == side ? 0 : rebuilds_of(other);
      }
      if (rebuilds_of(side) < rebuilds_for(span, side, shared)) {
        (level.size() == 1 ? checks : later)
            .push_back(rebuild_beside(side, side == before ? after : before,
                                      "because few other builds measure like it"));
        return Reason::Unfinished;
      }
    }
    return std::nullopt;
  }

  /// The builds of both sides in their order, but for each one's first: the search chose the pair
  /// for the difference that those showed.
  std::map<std::int64_t, std::pair<std::size_t, Artifact>> fresh_builds(
      const std::array<Subject, 2>& sides) const {
    std::map<std::int64_t, std::pair<std::size_t, Artifact>> fresh;
    for (const std::size_t side : {0, 1}) {
      const std::vector<Build>& builds = builds_.builds_of(sides.at(side));
      for (std::size_t i = 1; i < builds.size(); ++i) {
        if (builds[i].fresh) {
          fresh[builds[i].order] = {side, builds[i].artifact};
        }
      }
    }
    return fresh;
  }

  std::optional<Reason> doubt_after_rounds(const model::Span& span,
                                           const std::array<Subject, 2>& sides) {
    constexpr auto purpose = "to compare fresh builds, as builds do not repeat";
    const auto& metrics = evidence_.record.metrics;
    const std::size_t metric = levels_.metric_of(span);
    const double measured = relative_change(span.difference.before, span.difference.after);
    const double size =
        std::copysign(std::max(std::abs(measured), metrics[metric].threshold), measured);
    const std::size_t runs = levels_.runs_to_see(size, metric);
    int needed =
        builds_.vary_as_much_as(span)
            ? lead_where_builds_vary
            : lead_of_rounds + std::max(rebuilds_for(span, sides[0]), rebuilds_for(span, sides[1]));

    std::array<std::optional<Artifact>, 2> round;
    int lead = 0;
    int rounds = 0;
    // Builds with the same bytes as before still need runs of their own, or one error of
    // measurement would count in every round.
    std::map<std::array<std::optional<Artifact>, 2>, std::size_t> runs_used;
    for (const auto& [order, build] : fresh_builds(sides)) {
      round.at(build.first) = build.second;
      const auto change = round[0] && round[1] ? levels_.paired_change(*round[0], *round[1], metric,
                                                                       runs_used[round] + runs)
                                               : std::nullopt;
      if (change) {
        const bool shown = *change / size >= 0.5;
        lead += shown ? 1 : -1;
        needed = shown ? needed : lead_where_builds_vary;
        ++rounds;
        runs_used[round] += runs;
        round = {};
      }
      if (lead >= needed) {
        return std::nullopt;
      }
    }
    if (rounds >= most_rounds || lead <= -needed || is_stuck(round, runs_used[round] + runs)) {
      return Reason::Builds;
    }
    for (const std::size_t side : {0, 1}) {
      if (!round.at(side)) {
        checks.push_back(rebuild(sides.at(side), purpose));
      }
    }
    if (round[0] && round[1]) {
      checks.push_back(run_in_turn({sides[0], sides[1]}, runs, purpose));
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

  const search::Answer& answer_;
  const Evidence& evidence_;
  const ArtifactLevels& levels_;
  const ComparableBuilds& builds_;
};

}  // namespace

std::pair<Subject, Subject> subjects_of(const Evidence& evidence, const model::CommitId& one,
                                        const model::CommitId& other) {
  const auto built = [&](const model::CommitId& commit) {
    std::vector<Subject> subjects;
    for (auto entry = evidence.record.builds.lower_bound({commit, 0});
         entry != evidence.record.builds.end() && entry->first.commit == commit; ++entry) {
      subjects.push_back(entry->first);
    }
    std::ranges::stable_partition(
        subjects, [&](const Subject& subject) { return evidence.can_run(subject); });
    return subjects.empty() ? std::vector<Subject>{{commit, 0}} : subjects;
  };
  const std::vector<Subject> ones = built(one);
  const std::vector<Subject> others = built(other);
  for (const Subject& subject : ones) {
    if (std::ranges::count(others, subject.settings, &Subject::settings) > 0) {
      return {subject, {other, subject.settings}};
    }
  }
  return {ones.front(), others.front()};
}

PendingChecks confirm_steps(search::Answer& answer, const Evidence& evidence,
                            const ArtifactLevels& levels, const ComparableBuilds& builds) {
  model::Report& report = answer.report;
  StepExperiments experiments(answer, evidence, levels, builds);
  for (const model::Undecided& open : report.undecided) {
    if (open.reason != Reason::NotAsked && builds.vary_as_much_as(open.span)) {
      experiments.vet_ends_of(open.span);
    }
  }
  hold_back(report, [&](const model::Step& step) { return experiments.doubt_about(step.span); });
  std::erase_if(report.minor_steps,
                [&](const model::Step& step) { return !experiments.vouched_for(step.span); });
  return {std::move(experiments.checks), std::move(experiments.later)};
}

}  // namespace culprit::confirm
