#pragma once

#include <string>

#include "machine/profile.h"

namespace culprit::machine {

/// Adds what `perf report` printed, which has resolved its samples itself.
void add_perf_report(const std::string& report, Profile& profile);

}  // namespace culprit::machine
