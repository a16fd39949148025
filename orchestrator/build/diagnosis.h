#pragma once

#include <string_view>
#include <variant>

#include "model/result.h"
#include "vm/host/process.h"

namespace culprit::build {

using Setback = std::variant<model::Failure, model::HostFault>;

/// Whose fault it is that the step called `what` ended as it did, with the lines that show why.
Setback diagnose(std::string_view what, const vm::Output& output);

}  // namespace culprit::build
