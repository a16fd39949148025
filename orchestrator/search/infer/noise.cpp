#include "search/infer/noise.h"

#include <algorithm>
#include <utility>

namespace culprit::search {
namespace {

/// The chance that a run so far from its build's level belongs to the core.
double inlier_chance(double residual, double variance) {
  constexpr double outlier_density = 0.012;  // Against the core's peak: even odds at three sigma.
  const double core = std::exp(-square(residual) / variance / 2);
  return core / (core + outlier_density);
}

}  // namespace

double median_level(const Samples& samples) {
  if (samples.size() == 1) {
    return samples.front().level;
  }
  std::vector<double> levels(samples.size());
  std::ranges::transform(samples, levels.begin(), &Sample::level);
  return median(std::move(levels));
}

Pooled pool(const Samples& samples, const Noise& noise, double guess, double slack) {
  double inliers = 0;
  double precision = 0;
  double shift = 0;
  double squares = 0;
  for (const Sample& sample : samples) {
    const double residual = sample.level - guess;
    const double weight = inlier_chance(residual, noise.variance(sample) + slack);
    inliers += weight;
    precision += weight / noise.variance(sample);
    shift += weight / noise.variance(sample) * residual;
    squares += square(residual);
  }
  if (inliers < 0.3) {
    return {{guess, squares / real(samples.size())}, inliers};
  }
  return {{guess + shift / precision, 1 / precision}, inliers};
}

Noise fit_noise(const std::vector<Samples>& subjects) {
  // Worth one repeat, so that two runs that happen to agree do not pass for a silent machine.
  constexpr double usual_sigma = 0.45;
  std::vector<std::pair<const Samples*, double>> repeated;
  double runs = 0;
  double deviation = 0;
  for (const Samples& samples : subjects) {
    if (samples.size() > 1) {
      repeated.emplace_back(&samples, median_level(samples));
      runs += real(samples.size());
      for (const Sample& sample : samples) {
        deviation += std::abs(sample.level - repeated.back().second);
      }
    }
  }
  // Starting wide keeps two modes of like weight in one core, which is the safe reading.
  Noise noise{.sigma = 1.5 * (deviation + usual_sigma) / (runs - real(repeated.size()) + 1)};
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
    constexpr double trimming = 0.93;    // What the weights leave of a normal variance.
    constexpr double core_loss = 0.025;  // The share of normal runs that they discount.
    const double outliers = std::max(runs * (1 - core_loss) - real(repeated.size()) - freedom, 0.0);
    const double previous = noise.sigma;
    noise = {std::max(least_noise,
                      std::sqrt((squares / trimming + square(usual_sigma)) / (freedom + 1))),
             std::min((outliers + 0.05) / (runs + 8) + 0.001, 0.4), freedom,
             freedom > 0 ? std::sqrt(squares / trimming / freedom) : 0};
    if (std::abs(noise.sigma - previous) < 0.02 * previous) {
      break;
    }
  }
  return noise;
}

}  // namespace culprit::search
