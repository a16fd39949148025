#pragma once

#include <filesystem>

#include "cli/demo/history_spec.h"

namespace culprit::cli::demo {

/// Makes a bare repository: the kernel in `archive`, tagged "old", then the spec's commits, the
/// last tagged "new". `repository` appears only once it is whole.
void generate_history(const std::filesystem::path& archive, const HistorySpec& spec,
                      const std::filesystem::path& repository);

}  // namespace culprit::cli::demo
