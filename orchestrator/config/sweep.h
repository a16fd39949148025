#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/table.h"

namespace culprit::config {

/// A value for each name of a sweep.
using Point = Entries;

/// Every combination of the values in a workload's `sweep`; without one, a single empty point.
std::vector<Point> points_of(Table workload);
/// "THREADS=4,SIZE=1M"
std::string name_of(const Point& point);

/// The number in "50%"; nothing for any other text. Refuses one that is no share of the CPUs.
std::optional<unsigned> cpu_share_in(const Value& value);

}  // namespace culprit::config
