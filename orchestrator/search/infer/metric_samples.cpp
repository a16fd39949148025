#include "search/infer/metric_samples.h"

#include <algorithm>
#include <map>
#include <set>

namespace culprit::search {
namespace {

/// The nearest span of the main line that has the trial's settings, or a number beyond them all.
std::size_t zone_of(const SearchGraph& graph, const Trial& trial) {
  const std::vector<SettingsSpan>& spans = graph.spans();
  std::size_t own = 0;
  for (std::size_t i = 1; i < spans.size(); ++i) {
    const bool passed = trial.place
                            ? *trial.place >= spans[i].first
                            : graph.contains(trial.commit, graph.main_line()[spans[i].first]);
    own = passed ? i : own;
  }
  for (std::size_t distance = 0; distance < spans.size(); ++distance) {
    // An index below zero wraps around, and is no span.
    for (const std::size_t span : {own + distance, own - distance}) {
      if (span < spans.size() && spans[span].settings == trial.subject.settings) {
        return span;
      }
    }
  }
  return spans.size() + trial.subject.settings;
}

/// The level of `inner` less that of `outer`, if one host ran `outer` before and after it with the
/// very same figure. That is as good as a pair.
std::optional<double> difference_within(const Trials& trials, const Samples& inner,
                                        const Samples& outer) {
  const auto host = [&](const Sample& sample) {
    return trials.record().runs[sample.run].observation.host;
  };
  for (std::size_t i = 1; i < outer.size(); ++i) {
    const Sample& earlier = outer[i - 1];
    const Sample& later = outer[i];
    for (const Sample& sample : inner) {
      if (earlier.run < sample.run && sample.run < later.run && host(earlier) == host(sample) &&
          host(later) == host(sample) && std::abs(later.level - earlier.level) < exact_noise) {
        return sample.level - earlier.level;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

const Node* MetricSamples::find(const Subject& subject) const {
  const auto found =
      std::ranges::find_if(nodes, [&](const Node& node) { return node.trial->subject == subject; });
  return found == nodes.end() ? nullptr : &*found;
}

double MetricSamples::good_quartile(Samples runs) const {
  std::ranges::sort(runs, {}, &Sample::level);
  const std::size_t rank = (runs.size() - 1) / 4;
  return runs[scale.is_regression(1) ? rank : runs.size() - 1 - rank].level;
}

std::size_t MetricSamples::distinct_builds() const {
  std::set<std::size_t> distinct;
  for (const Node& node : nodes) {
    distinct.insert(node.trial->artifact);
  }
  return distinct.size();
}

MetricSamples read_samples(const Trials& trials, std::size_t metric, const model::Metric& rules) {
  const auto& runs = trials.record().runs;
  std::vector<std::vector<double>> values(trials.artifacts());
  std::vector<Samples> artifacts(trials.artifacts());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const model::Observation& run = runs[i].observation;
    const auto value = metric < run.values.size() ? run.values[metric] : std::nullopt;
    if (!run.failure && value && std::isfinite(*value)) {
      values[trials.artifact_of_run(i)].push_back(*value);
      artifacts[trials.artifact_of_run(i)].push_back({i, *value});
    }
  }
  MetricSamples result{Scale(rules, values), std::move(artifacts)};
  for (Samples& samples : result.artifacts) {
    for (Sample& sample : samples) {
      sample.level = result.scale.level(sample.level);
    }
  }
  result.raw = result.artifacts;
  result.drift = fit_drift(trials, result.artifacts);
  remove_drift(result.drift, result.artifacts);
  result.noise = fit_noise(result.artifacts, result.scale.is_regression(1) ? 1 : -1);
  // A fitted walk takes up some of the noise, so what remains looks too small.
  result.noise.sigma = std::max(result.noise.sigma, result.drift.sigma);
  if (!result.noise.exact()) {
    result.noise.sigma *= std::sqrt(
        1 + noise_caution / std::max(result.noise.degrees_of_freedom + noise_caution, 1.0));
  }

  for (const Trial& trial : trials.all()) {
    if (trial.works() && !result.artifacts[trial.artifact].empty()) {
      if (trial.place && trial.own_settings) {
        result.main_line.push_back(result.nodes.size());
      }
      result.nodes.push_back({&trial, pool(result.artifacts[trial.artifact], result.noise),
                              zone_of(trials.graph(), trial)});
    }
  }
  std::ranges::sort(result.main_line, {},
                    [&](std::size_t node) { return result.nodes[node].trial->place; });
  return result;
}

Paired compare_in_pairs(const Trials& trials, const MetricSamples& samples, const Node& from,
                        const Node& to) {
  const auto by_block = [&](const Node& node) {
    std::map<std::size_t, std::vector<double>> blocks;
    for (const Sample& sample : samples.raw[node.trial->artifact]) {
      blocks[trials.record().runs[sample.run].observation.block].push_back(sample.level);
    }
    return blocks;
  };
  const auto later = by_block(to);
  Samples differences;
  for (const auto& [block, befores] : by_block(from)) {
    if (const auto afters = later.find(block); afters != later.end()) {
      for (std::size_t i = 0; i < std::min(befores.size(), afters->second.size()); ++i) {
        differences.push_back(
            {.level = afters->second[i] - befores[i], .doubt = square(samples.noise.sigma)});
      }
    }
  }
  if (differences.empty() && samples.noise.exact()) {
    const Samples& befores = samples.raw[from.trial->artifact];
    const Samples& afters = samples.raw[to.trial->artifact];
    if (const auto rise = difference_within(trials, afters, befores)) {
      differences.push_back({.level = *rise});
    } else if (const auto fall = difference_within(trials, befores, afters)) {
      differences.push_back({.level = -*fall});
    }
  }
  if (differences.empty()) {
    return {};
  }
  const Pooled pooled = pool(differences, samples.noise);
  return {pooled.level, pooled.inliers};
}

}  // namespace culprit::search
