#pragma once

#include <filesystem>
#include <functional>
#include <string>

// Whole root file systems, for builds and for guests.
namespace culprit::support {

/// The user's, which all searches share.
std::filesystem::path cache_of_roots();

/// Selects names at the top of a root.
using TopFolders = std::function<bool(const std::string&)>;

/// Of an archive, or of what `counts` in a folder. Reading a whole system takes seconds, so the
/// answer is kept until a file is touched.
std::string digest_of_root(const std::filesystem::path& source, const TopFolders& counts);

}  // namespace culprit::support
