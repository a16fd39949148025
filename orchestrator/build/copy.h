#pragma once

#include <filesystem>

namespace culprit::build {

/// Copies a file or a folder, with the holes of disk images left open. It follows `from` if that
/// is a link, but no link below it. Throws model::HostError.
void copy_sparsely(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace culprit::build
