#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

// Names for contents: the first 128 bits of SHA-256, in hexadecimal.
namespace culprit::support {

bool is_digest(std::string_view text);

std::string digest_of_bytes(std::string_view bytes);
std::string digest_of_facts(const model::Facts& facts);

/// Of a file's bytes, or of a folder's names, bytes, link targets and execute bits.
std::string digest_of_path(const std::filesystem::path& path);
/// The same, with the contents of what links in the folder lead to outside it.
std::string digest_through_links(const std::filesystem::path& path);

/// The files that only one of two folders has, or that differ in them; sorted.
std::vector<std::string> differing_files(const std::filesystem::path& one,
                                         const std::filesystem::path& other);

}  // namespace culprit::support
