#pragma once

#include <optional>
#include <string_view>

#include "vm/host/process.h"
#include "vm/session/console.h"
#include "vm/session/progress.h"

// Whose fault it is when a guest stops short. Pure. `complaints` is what QEMU itself printed.
namespace culprit::vm {

SessionResult result_of(const ConsoleFailure& failure, const Progress& progress);

SessionResult result_of(const Exit& qemu, std::string_view complaints, std::string_view console,
                        const Progress& progress);

/// When KVM gives up, QEMU only pauses the guest.
std::optional<SessionResult> kvm_failure(std::string_view complaints, const Progress& progress);

}  // namespace culprit::vm
