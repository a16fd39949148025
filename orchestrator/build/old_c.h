#pragma once

#include <string>

#include "build/toolchain.h"

// Options that let today's compilers take yesterday's C. Each begins with a space. A compiler that
// needs none gets none, and so builds what it always did.
namespace culprit::build {

/// GCC 15 defaults to C23, in which `bool` is a keyword and `f()` takes no arguments. A tree's own
/// later -std still wins.
std::string standard_option(const Toolchain& toolchain, const std::string& compiler);

/// That, and for the programs that a build runs: GCC 14 rejects implicit declarations and `int`s.
std::string options_for_old_programs(const Toolchain& toolchain, const std::string& compiler);

}  // namespace culprit::build
