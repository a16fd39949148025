#pragma once

#include <string_view>
#include <variant>

#include "model/result.h"
#include "vm/host/process.h"

namespace culprit::build {

using BuildFailure = std::variant<model::Failure, model::HostFault>;

/// Whose fault it is that the step called `what` ended as it did, with the lines that show why.
/// `output` is both of its streams, in the order in which they came.
BuildFailure diagnose(std::string_view what, const vm::Exit& exit, std::string_view output);

/// False where a compiler objects to a source file, or time ran out: no wrong object does that.
bool may_come_from_objects(const model::Failure& failure);

/// A commit's failure becomes one that only rules the commit out. The host's stays as it is.
BuildFailure as_skipped(BuildFailure failure);

}  // namespace culprit::build
