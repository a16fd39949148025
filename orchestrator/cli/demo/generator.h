#pragma once

#include <filesystem>

#include "cli/demo/plot.h"

namespace culprit::cli::demo {

/// Makes a bare repository: the kernel in `archive`, tagged "old", then the plot's commits, the
/// last tagged "new". `repository` appears only once it is whole.
void generate_history(const std::filesystem::path& archive, const Plot& plot,
                      const std::filesystem::path& repository);

}  // namespace culprit::cli::demo
