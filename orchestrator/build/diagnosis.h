#pragma once

#include <string_view>

#include "model/result.h"
#include "vm/host/process.h"

namespace culprit::build {

/// Whose fault it is that the step called `what` ended as it did, with the lines that show why.
/// `output` is both of its streams, in the order in which they came.
model::BuildResult diagnose(std::string_view what, const vm::Exit& exit, std::string_view output);

/// False where a compiler objects to a source file, or time ran out: no wrong object does that.
bool may_come_from_objects(const model::BuildResult& failure);

/// A commit's failure becomes one that only rules the commit out. The host's stays as it is.
model::BuildResult as_skipped(model::BuildResult failure);

}  // namespace culprit::build
