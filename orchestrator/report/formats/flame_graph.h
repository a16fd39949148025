#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace culprit::report {

/// An HTML figure with callers above callees. A call is as wide as its instructions on the side
/// that has more in all, and coloured by how they changed. Empty without stacks.
std::string flame_graph(const std::vector<model::CallTime>& stacks);

}  // namespace culprit::report
