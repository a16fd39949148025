#pragma once

#include "cli/command.h"

namespace culprit::cli {

enum class Overrule { Skip, Retry };

/// What `skip` and `retry` share: commits or stretches, and a note.
Action define_overrule(CLI::App& command, Overrule verdict);

}  // namespace culprit::cli
