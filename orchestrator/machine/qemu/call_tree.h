#pragma once

#include "machine/profile.h"
#include "machine/qemu/program_symbols.h"
#include "machine/qemu/symbols.h"
#include "vm/session/session.h"

namespace culprit::machine {

/// Names the code in a counted session, and adds up what ran in one function under the same calls.
CallTree call_tree_of(const vm::SessionResult& result, const Symbols& kernel,
                      const ProgramSymbols& programs);

}  // namespace culprit::machine
