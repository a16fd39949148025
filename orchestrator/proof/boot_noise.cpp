#include "proof/boot_noise.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/workload_settings.h"

namespace culprit::proof {

double BootNoise::of_boots() const {
  return std::sqrt(std::max(0.0, of_runs * of_runs - of_samples * of_samples / repeats));
}

unsigned BootNoise::best_repeats(double threshold) const {
  // Two sides differ by four standard errors, and no commit is named on fewer boots than this.
  constexpr double least_boots = 3;
  const auto seconds_with = [&](unsigned samples) {
    const double variance = std::pow(of_boots(), 2) + std::pow(of_samples, 2) / samples;
    const double boots = std::max(least_boots, 2 * variance * std::pow(4 / threshold, 2));
    return boots * (boot_seconds + samples * sample_seconds);
  };
  // A few runs tell the noise only roughly, so more samples must promise a clear gain.
  constexpr double clear_gain = 0.9;
  unsigned best = 1;
  for (unsigned samples = 2; samples <= config::most_repeats; ++samples) {
    best = seconds_with(samples) < clear_gain * seconds_with(best) ? samples : best;
  }
  return best;
}

std::string BootNoise::describe(double threshold) const {
  const unsigned best = best_repeats(threshold);
  return fmt::format(
      "{:.1f}% between boots and {:.1f}% between the samples of a boot; repeats = {} {} best",
      100 * of_boots(), 100 * of_samples, best, best == repeats ? "is" : "would be");
}

}  // namespace culprit::proof
