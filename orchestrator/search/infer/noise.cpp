#include "search/infer/noise.h"

#include <algorithm>
#include <utility>

#include "model/mapped.h"
#include "search/tuning.h"

namespace culprit::search {
namespace {

/// The chance that a run so far from its build's level belongs to the core.
double inlier_chance(double residual, double variance) {
  const double core = std::exp(-square(residual) / variance / 2);
  return core / (core + outlier_density);
}

/// Where about half of the runs are slow, the median would leap between the two kinds.
double usual_level(Samples samples, double worse) {
  const double middle = median_level(samples);
  if (samples.size() < 4) {
    return middle;
  }
  const auto good = samples.begin() + std::ssize(samples) / 3;
  std::ranges::nth_element(samples, good, {}, [&](const Sample& run) { return worse * run.level; });
  return std::abs(middle - good->level) > widest_start ? good->level : middle;
}

}  // namespace

double median_level(const Samples& samples) {
  if (samples.size() == 1) {
    return samples.front().level;
  }
  return median(mapped(samples, &Sample::level));
}

Pooled pool(const Samples& samples, const Noise& noise) {
  const double guess = usual_level(samples, noise.worse);
  double inliers = 0;
  double precision = 0;
  double shift = 0;
  double squares = 0;
  for (const Sample& sample : samples) {
    const double residual = sample.level - guess;
    const double weight = inlier_chance(residual, noise.variance(sample));
    inliers += weight;
    precision += weight / noise.variance(sample);
    shift += weight / noise.variance(sample) * residual;
    squares += square(residual);
  }
  if (inliers < least_inliers) {
    return {{guess, squares / real(samples.size())}, inliers};
  }
  return {{guess + shift / precision, 1 / precision}, inliers};
}

Noise fit_noise(const std::vector<Samples>& artifacts, double worse) {
  std::vector<std::pair<const Samples*, double>> repeated;
  double runs = 0;
  double deviation = 0;
  for (const Samples& samples : artifacts) {
    if (samples.size() > 1) {
      repeated.emplace_back(&samples, usual_level(samples, worse));
      runs += real(samples.size());
      for (const Sample& sample : samples) {
        deviation += std::min(std::abs(sample.level - repeated.back().second), widest_start);
      }
    }
  }
  // Starting wide keeps two modes of like weight in one core, which is the safe reading.
  Noise noise{.sigma = wide_start * (deviation + usual_sigma) / (runs - real(repeated.size()) + 1)};
  for (int round = 0; round < 12; ++round) {
    double squares = 0;
    double freedom = 0;
    for (auto& [samples, centre] : repeated) {
      double inliers = 0;
      double shift = 0;
      double own_squares = 0;
      for (const Sample& sample : *samples) {
        const double weight = inlier_chance(sample.level - centre, square(noise.sigma));
        inliers += weight;
        shift += weight * (sample.level - centre);
        own_squares += weight * square(sample.level - centre);
      }
      if (inliers > 1) {
        centre += shift / inliers;
        squares += std::max(own_squares - square(shift) / inliers, 0.0);
        freedom += inliers - 1;
      }
    }
    const double outliers = std::max(runs * (1 - core_loss) - real(repeated.size()) - freedom, 0.0);
    const double previous = noise.sigma;
    noise = {std::max(least_noise,
                      std::sqrt((squares / trimming + square(usual_sigma)) / (freedom + 1))),
             std::min((outliers + usual_outlier_rate * outlier_prior_runs) /
                              (runs + outlier_prior_runs) +
                          least_outlier_rate,
                      most_outlier_rate),
             freedom, freedom > 0 ? std::sqrt(squares / trimming / freedom) : 0};
    if (std::abs(noise.sigma - previous) < 0.02 * previous) {
      break;
    }
  }
  noise.sigma = noise.exact() ? exact_noise : noise.sigma;
  noise.worse = worse;
  return noise;
}

}  // namespace culprit::search
