#include "proof/boot_noise.h"

#include <gtest/gtest.h>

namespace culprit::proof {
namespace {

TEST(BootNoise, RepeatsPayOnlyWhereSamplesVaryAndBootsAreDear) {
  const BootNoise samples_vary{
      .of_runs = 0.06, .of_samples = 0.06, .boot_seconds = 20, .sample_seconds = 1};
  EXPECT_EQ(samples_vary.of_boots(), 0);
  EXPECT_GE(samples_vary.best_repeats(0.05), 8U);

  BootNoise other = samples_vary;
  other.of_samples = 0.005;
  EXPECT_EQ(other.best_repeats(0.05), 1U);
  other = samples_vary;
  other.boot_seconds = 0.1;
  EXPECT_EQ(other.best_repeats(0.05), 1U);
  EXPECT_EQ(samples_vary.best_repeats(0.5), 1U);
}

}  // namespace
}  // namespace culprit::proof
