#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "history/checkout.h"

// What a finished Linux build tells about its sources. `files` are those of the checkout.
namespace culprit::build {

/// The .cmd file in which kbuild notes how it made a target, and from what.
std::filesystem::path record_of(const std::filesystem::path& target);
/// Without the thousands that stand for options.
std::vector<std::string> words_of_record(const std::string& text);

/// The tracked files that kbuild's .cmd files in `tree` mention, sorted.
std::vector<std::string> files_read(const std::filesystem::path& tree,
                                    std::span<const history::TrackedFile> files);

/// The objects that a kernel from before 4.17 was linked from, by way of its built-in.o files.
std::vector<std::string> objects_of_old_kernel(const std::filesystem::path& tree,
                                               std::span<const history::TrackedFile> files);

/// The artifact's "FUNCTION SOURCE-FILE" lines, from what `nm` prints for several objects.
std::string function_sources(const std::string& listing,
                             std::span<const history::TrackedFile> files);

}  // namespace culprit::build
