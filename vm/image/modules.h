#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Linux's modules: the one place that knows libkmod.
namespace culprit::vm {

/// Where index_modules() leaves what belongs in /lib/modules/VERSION.
inline constexpr auto indexed_modules = "lib/modules/0.0.0";

/// Links to the files of `modules` from below `folder`, and adds depmod's indexes there.
void index_modules(const std::filesystem::path& modules, const std::filesystem::path& folder);

/// The files of the modules that have these names or aliases and of all that they need, in an order
/// in which they load. A name without a file is taken to be built into the kernel.
std::vector<std::filesystem::path> modules_in_load_order(const std::filesystem::path& indexed,
                                                         const std::string& names);

}  // namespace culprit::vm
