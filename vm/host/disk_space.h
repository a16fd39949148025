#pragma once

#include <filesystem>
#include <string_view>

namespace culprit::vm {

/// Whether the file system of `path` has next to no room left for this user, or no inode. Throws
/// std::system_error if it cannot be reached.
bool disk_is_full(const std::filesystem::path& path);

/// Whether a program's output complains of a full disk or a spent quota.
bool says_disk_is_full(std::string_view output);

}  // namespace culprit::vm
