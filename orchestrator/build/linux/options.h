#pragma once

#include <string>
#include <vector>

#include "build/kconfig.h"
#include "config/settings.h"

// The options that the Linux recipe lays over a base config, in this order.
namespace culprit::build {

/// What keeps builds repeatable and portable between commits. Fragments overrule these.
Kconfig preferred_options(const config::Settings& settings);

/// What the user's fragments ask for. Throws model::InputError for one that sets no option.
Kconfig fragment_options(const config::Build& build);

/// What the guest cannot do without, given the machine and the workloads; none without QEMU.
Kconfig guest_options(const config::Settings& settings);

/// A sentence for each option of a fragment or of the guest that `result` does not honour.
std::vector<std::string> dropped_options(const Kconfig& fragments, const Kconfig& guest,
                                         const Kconfig& result);

}  // namespace culprit::build
