#pragma once

#include <functional>

#include "vm/session/session.h"

namespace culprit::machine {

/// Calls `work`, and then ends every process that it left on this host, however that has detached
/// itself. One that cannot be ended makes the result a HostFault. No other thread may start a
/// process meanwhile.
vm::SessionResult ending_daemons(const std::function<vm::SessionResult()>& work);

}  // namespace culprit::machine
