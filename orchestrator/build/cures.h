#pragma once

#include <span>
#include <string>

namespace culprit::build {

/// The cause and the cure, if `lines` of a failed build show one of the usual failures; else empty.
std::string cure_for(std::span<const std::string> lines);

}  // namespace culprit::build
