#pragma once

#include <array>
#include <string>
#include <vector>

#include "machine/profile.h"
#include "model/report.h"

namespace culprit::proof {

using machine::Profile;

/// Of a run of the parent, and one of the commit.
using ProfilePair = std::array<Profile, 2>;
ProfilePair sum_of(const std::vector<ProfilePair>& pairs);

/// Functions that surely `gained` time (or else lost it) come first, largest first; then the few
/// that may have. A gain is sure only if the pairs repeat it. `touched` is sorted.
///
/// The host's speed differs from run to run, so the commit's profile is scaled to make the bulk of
/// the functions, which did not change, take as long as before.
std::vector<model::FunctionTime> compare_profiles(const std::vector<ProfilePair>& pairs,
                                                  const std::vector<std::string>& touched,
                                                  bool gained);

/// The stacks of both sides, on one scale. Without calls if the samples have no stacks.
std::array<machine::CallTree, 2> call_trees_of(const std::vector<ProfilePair>& pairs);

}  // namespace culprit::proof
