#include "search/infer/metric_samples.h"

#include <algorithm>
#include <map>

namespace culprit::search {

MetricSamples read_series(const LineStatus& line, std::size_t metric) {
  const auto& runs = line.evidence().runs;
  std::vector<std::vector<double>> values(line.subjects());
  std::vector<Samples> subjects(line.subjects());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto value = metric < runs[i].values.size() ? runs[i].values[metric] : std::nullopt;
    if (!runs[i].failure && value && std::isfinite(*value)) {
      values[line.subject_of_run(i)].push_back(*value);
      subjects[line.subject_of_run(i)].push_back({i, *value});
    }
  }
  MetricSamples series{Scale(line.evidence().metrics[metric], values), std::move(subjects)};
  for (Samples& samples : series.subjects) {
    for (Sample& sample : samples) {
      sample.level = series.scale.level(sample.level);
    }
  }
  series.raw = series.subjects;
  series.drift = fit_drift(line, series.subjects);
  remove_drift(series.drift, series.subjects);
  series.noise = fit_noise(series.subjects);
  // A fitted walk takes up some of the noise, so what remains looks too small.
  series.noise.sigma = std::max(series.noise.sigma, series.drift.sigma);

  for (const TriedCommit& site : line.sites()) {
    if (site.status != TriedCommit::Status::Works || series.subjects[site.subject].empty()) {
      continue;
    }
    if (!series.nodes.empty() && series.nodes.back().subject == site.subject) {
      series.nodes.back().last = site.position;
    } else {
      const Samples& samples = series.subjects[site.subject];
      series.nodes.push_back({site.position, site.position, site.subject,
                              pool(samples, series.noise, median_level(samples))});
    }
  }
  return series;
}

Paired compare_in_pairs(const LineStatus& line, const MetricSamples& series, std::size_t from,
                        std::size_t to) {
  const auto by_block = [&](std::size_t node) {
    std::map<std::size_t, std::vector<double>> blocks;
    for (const Sample& sample : series.raw[series.nodes[node].subject]) {
      blocks[line.evidence().runs[sample.run].block].push_back(sample.level);
    }
    return blocks;
  };
  const auto later = by_block(to);
  Samples differences;
  for (const auto& [block, befores] : by_block(from)) {
    if (const auto afters = later.find(block); afters != later.end()) {
      for (std::size_t i = 0; i < std::min(befores.size(), afters->second.size()); ++i) {
        differences.push_back(
            {.level = afters->second[i] - befores[i], .doubt = square(series.noise.sigma)});
      }
    }
  }
  if (differences.empty()) {
    return {};
  }
  const Pooled pooled = pool(differences, series.noise, median_level(differences));
  return {pooled.level, pooled.inliers};
}

}  // namespace culprit::search
