#pragma once

#include "cli/command.h"
#include "state/overrules.h"

namespace culprit::cli {

/// What `skip` and `retry` share: commits or stretches, and a note.
Action define_overrule(CLI::App& command, state::Overrule verdict);

}  // namespace culprit::cli
