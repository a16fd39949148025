#pragma once

#include <string>
#include <vector>

#include "build/workspace.h"
#include "history/checkout.h"

// What later kernels did to suit newer compilers, make and Perl, for the trees that came before.
// Each item goes by what the tree holds and not by its version, since stable branches got many.
namespace culprit::build {

std::vector<history::Amendment> edits_for_old_kernels();

/// The least that today's glibc needs of a kernel, for guests that run the host's programs.
std::vector<history::Amendment> edits_for_host_programs();

/// Options for the kernel's compiler, not all of which every compiler knows.
std::vector<std::string> options_for_old_kernel(const Workspace& workspace);

/// All that options_for_old_kernel() can give, and when.
std::string rules_for_old_kernels();

}  // namespace culprit::build
