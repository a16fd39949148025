#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace culprit::vm {

struct Module {
  std::string name;
  std::string bytes;  ///< Decompressed.
};

/// The named Linux modules below `folder` and all that they depend on, in an order in which they
/// load. It needs no modules.dep. A name without a file is taken to be built into the kernel.
std::vector<Module> modules_in_load_order(const std::filesystem::path& folder,
                                          const std::vector<std::string>& names);

}  // namespace culprit::vm
