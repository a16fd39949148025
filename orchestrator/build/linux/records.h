#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "history/checkout.h"

// What a finished Linux build tells about its sources. `files` are those of the checkout.
namespace culprit::build {

/// The tracked files that kbuild's .cmd files in `tree` mention, sorted.
std::vector<std::string> files_read(const std::filesystem::path& tree,
                                    std::span<const history::TrackedFile> files);

/// The artifact's "FUNCTION SOURCE-FILE" lines, from what `nm` prints for kbuild's archives.
std::string function_sources(const std::string& listing,
                             std::span<const history::TrackedFile> files);

}  // namespace culprit::build
