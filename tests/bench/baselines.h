#pragma once

#include "bench/world.h"

/// What a user would pick instead. Each is treated kindly: it steps around commits that do not
/// build, repeats runs that die, and keeps quiet about differences under 70% of the threshold.
namespace culprit::bench {

/// Chromium's Pinpoint, rebuilt from its rule and asked for 5% steps both ways: 10 to 160 runs a
/// commit, and up to 200 builds. Its paired re-test of each culprit is left out, with its cost.
Answer pinpoint(World& world);

/// Pinpoint improved for this job: it does not chase differences under half the threshold.
Answer tuned_pinpoint(World& world);

/// Not a method: halving by someone who is told, for one build and one run, where the steps lie.
Answer told_halving(World& world);

}  // namespace culprit::bench
