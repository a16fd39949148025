#pragma once

#include <string>
#include <vector>

#include "build/kconfig.h"
#include "config/settings.h"

// The options that the Linux recipe lays over a base config, in this order.
namespace culprit::build {

/// The user's file, or nothing for a make target. Throws model::InputError if it sets no option.
Kconfig base_file_options(const config::Build& build);

/// What keeps builds repeatable and portable between commits. Fragments overrule these.
Kconfig preferred_options(const config::Settings& settings);

/// What the user's fragments ask for. Throws model::InputError for one that sets no option.
Kconfig fragment_options(const config::Build& build);

/// What the guest cannot do without, given the machine and the workloads; none without QEMU.
Kconfig guest_options(const config::Settings& settings);

/// What only some base configs need on top: enough CPUs, all that a distribution's image expects,
/// and no new key or seed in each build. A defconfig needs none of it.
Kconfig missing_options(const config::Settings& settings, const config::Build& build);

/// A sentence for each option of a fragment or of the guest that `result` does not honour.
/// `definitions` is the text of the tree's Kconfig files: what a kernel has no option for, it
/// either always has or cannot be given.
std::vector<std::string> dropped_options(const Kconfig& fragments, const Kconfig& guest,
                                         const Kconfig& result, const std::string& definitions);

}  // namespace culprit::build
