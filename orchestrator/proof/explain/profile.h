#pragma once

#include <string>
#include <vector>

#include "machine/profile.h"
#include "model/report.h"

namespace culprit::proof {

using machine::Profile;

/// What changed between profiles of equally many runs. Functions that surely `gained` time (or else
/// lost it) come first, largest first; then the few that may have. `touched` is sorted.
///
/// The host's speed differs from run to run, so `after` is scaled to make the bulk of the
/// functions, which did not change, take as long as before.
std::vector<model::FunctionTime> compare_profiles(const Profile& before, const Profile& after,
                                                  const std::vector<std::string>& touched,
                                                  bool gained);

}  // namespace culprit::proof
