#include "search/findings/slow_runs.h"

#include <algorithm>
#include <utility>

#include "search/check_tuning.h"
#include "search/failures/breakages.h"
#include "search/failures/rate_search.h"

namespace culprit::search {
namespace {

struct SlowRuns {
  RateQuestion question;
  model::FailureCount count;
  double slowness = 0;  ///< Their mean distance from their builds' levels.
};

SlowRuns find_slow_runs(const Analysis& analysis) {
  const MetricSamples& samples = analysis.samples;
  const double worse = samples.noise.worse;
  SlowRuns slow;
  slow.question.is_bad.resize(analysis.trials.record().runs.size());
  for (std::size_t i = 0; i < samples.nodes.size(); ++i) {
    const Samples& runs = samples.of(samples.nodes[i]);
    const double own = samples.good_quartile(runs);
    // The best of a few runs may be a stray one, as a zero is.
    const double fitted = runs.size() < runs_for_a_quartile || samples.scale.value(own) == 0
                              ? analysis.beliefs.levels[i].mean
                              : own;
    const double usual = worse * std::max(worse * own, worse * fitted);
    for (const Sample& run : runs) {
      const double least = std::max(
          least_slowness, deviations_of_a_slow_run * std::sqrt(samples.noise.variance(run)));
      const bool is_slow = worse * (run.level - usual) > least + samples.scale.blur(usual, usual);
      if (!std::exchange(slow.question.is_bad[run.run], is_slow)) {
        slow.count.add_run(is_slow);
        slow.slowness += is_slow ? run.level - usual : 0;
      }
    }
  }
  slow.slowness /= std::max(real(slow.count.failed), 1.0);
  return slow;
}

/// The level near a commit, which need not have been measured.
double level_at(const Analysis& analysis, Index commit) {
  const auto& nodes = analysis.samples.nodes;
  const auto node = std::ranges::lower_bound(nodes, commit, {},
                                             [](const Node& each) { return each.trial->commit; });
  return analysis.beliefs.levels[std::min(node, nodes.end() - 1) - nodes.begin()].mean;
}

Gaussian mean_level(const Scale& scale, const model::BadRuns& runs,
                    const model::FailureCount& count) {
  const auto at = [&](double rate) { return scale.level(std::lerp(runs.usual, runs.slow, rate)); };
  const double error = std::sqrt(count.rate() * (1 - count.rate()) / real(count.runs));
  return {at(count.rate()), square(at(count.rate() + error) - at(count.rate()))};
}

model::OpenStep::Reason why_open(const RateChange& change, const RateQuestion& question) {
  using enum model::OpenStep::Reason;
  if (change.settled) {
    return Noise;
  }
  return question.asked[change.rises ? Up : Down] ? Unfinished : NotAsked;
}

}  // namespace

std::vector<Explained> add_slow_runs(const Analysis& analysis, Checks& checks, Answer& answer) {
  SlowRuns slow = analysis.searched ? find_slow_runs(analysis) : SlowRuns();
  if (slow.count.failed == 0) {
    return {};
  }
  model::Report& report = answer.report;
  const SearchGraph& graph = analysis.trials.graph();
  const Scale& scale = analysis.samples.scale;
  slow.question.patience.doubt_left =
      std::max(unasked.doubt_left, doubt_about_slow_runs / square(slow.slowness));
  // The mean cannot move by more than the slow runs do.
  const bool matters =
      std::log1p(scale.change(std::abs(slow.slowness))) >= analysis.least_magnitude;
  slow.question.asked = {matters && analysis.only_allows(true),
                         matters && analysis.only_allows(false)};
  const auto stretches = search_rate(analysis.trials, slow.question, report.failures, checks);
  std::vector<Explained> explained;
  for (std::size_t i = 1; i < stretches.size(); ++i) {
    RateChange change = *stretches[i].start;
    const double level = level_at(analysis, change.after);
    model::BadRuns runs{{},
                        stretches[i - 1].count,
                        stretches[i].count,
                        scale.value(level),
                        scale.value(level + slow.slowness)};
    // On the old end's branch, the way to the new end leads from child to parent.
    const bool backwards = graph.contains(change.before, change.after);
    if (backwards) {
      std::swap(change.before, change.after);
      std::swap(runs.before, runs.after);
    }
    const Gaussian before = mean_level(scale, runs, runs.before);
    const Gaussian after = mean_level(scale, runs, runs.after);
    const Gaussian size{after.mean - before.mean, after.variance + before.variance};
    const model::Span span = span_between(analysis, change.before, change.after, before.mean, size);
    // A step there changes what counts as slow.
    const bool named = std::ranges::any_of(report.steps, [&](const model::Step& step) {
      return step.span.after == span.after && step.span.metric == span.metric;
    });
    if (named || std::abs(size.mean) < least_named) {
      continue;
    }
    explained.push_back({CommitSet(change.after, change.after + 1),
                         backwards ? -size.mean : size.mean, size.variance});
    if (!change.exact || checks.contains(Stage::Builds) || answer.cold_runs > 0) {
      report.undecided.push_back(
          {span, why_open(change, slow.question), {{span.before, span.after, change.chance}}});
      continue;
    }
    model::Step& step = report.steps.emplace_back(step_into(graph, change.after, {}, runs));
    step.span = span;
    if (graph.parents(change.after).size() > 1) {
      using enum model::Step::Kind;
      step.kind = analysis.trials.policy().stop_at_merges ? Merge : Interaction;
    }
    step.confidence = std::min(change.chance, surest);
  }
  if (explained.empty()) {
    report.notes.push_back(std::to_string(slow.count.failed) + " of " +
                           std::to_string(slow.count.runs) + " runs were far worse in " +
                           analysis.trials.record().metrics[analysis.metric].name +
                           " than the others of their build, and are left out of the levels.");
  }
  return explained;
}

}  // namespace culprit::search
