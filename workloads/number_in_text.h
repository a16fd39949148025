#pragma once

#include <string_view>

#include "workloads/finder.h"

// A pattern is written for the output of one day. As the figure grows, it may catch only a part of
// the number, or miss that the unit has changed. All views here are into `output`.
namespace culprit::workloads {

/// The number of which a pattern's `match` caught `value`: "1.5" where '(\d+) ops' caught the "5",
/// and "1m2.5s" where '([\d.]+)s' caught the "2.5".
std::string_view whole_number(std::string_view value, std::string_view match,
                              std::string_view output);

/// With the words around it that may be its unit. `unit` is what the pattern caught of that, if
/// any.
Sighting sighting_of(std::string_view number, std::string_view unit, std::string_view match,
                     std::string_view output);

}  // namespace culprit::workloads
