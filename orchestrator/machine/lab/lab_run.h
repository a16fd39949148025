#pragma once

#include <filesystem>

#include "config/settings.h"
#include "vm/rig/rig.h"

namespace culprit::machine {

/// Installs the artifact's kernel on the first of the lab's machines, boots it once, and carries
/// out the session under it. The machine stays in that kernel, until the next or give_back_lab().
vm::SessionResult run_in_lab(const config::Settings& settings, const vm::Rig& rig,
                             const std::filesystem::path& artifact, const vm::Session& session);

/// Brings the machine into its own kernel, and removes all that culprit has put there.
void give_back_lab(const config::Settings& settings, const std::string& host);

/// As vm/guest/lab.sh spells it.
std::string boot_method_of(const config::Settings& settings);

}  // namespace culprit::machine
