#pragma once

#include "model/result.h"
#include "vm/session/session.h"

namespace culprit::machine {

model::RunResult run_result_of(vm::SessionResult result);

}  // namespace culprit::machine
