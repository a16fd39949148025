#pragma once

#include <string>
#include <vector>

#include "build/bsd/staging.h"
#include "build/recipe.h"

// The presets' C programs, compiled into an image that may have no compiler of its own.
namespace culprit::build {

/// Where an image has them; see vm::WorkloadSpec::precompiled.
std::vector<std::string> precompiled_folders();

/// `compiler` is a command line that makes programs for the image. One that does not compile is
/// left out with a warning, since the search may not need it.
void add_precompiled(StagedRoot& root, const std::string& compiler, const Workspace& workspace,
                     model::BuildResult& notes);

}  // namespace culprit::build
