#pragma once

#include <toml++/toml.h>

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace culprit::config {

constexpr std::size_t max_config_size = std::size_t{1} << 20U;

/// A TOML file, parsed, with what is needed to make sense of its values.
struct Document {
  std::string name;              ///< For messages.
  std::filesystem::path folder;  ///< Absolute; relative paths start here.
  std::string text;              ///< In UTF-8, with "\n" for line ends.
  toml::table root;
  bool check_files = false;  ///< Whether the files that it names must exist now.
  std::map<std::string, std::string> placeholders;  ///< What "{{name}}" stands for in its strings.
};

/// Takes UTF-8 or UTF-16 with any line ends. Throws model::InputError.
Document parse_document(std::string_view bytes, const std::filesystem::path& file);

/// Without "." and "..", which are followed as the kernel would, even out of a symbolic link.
std::filesystem::path tidied(const std::filesystem::path& absolute);

/// Throws model::InputError for "PLACE: MESSAGE", made safe for a terminal.
[[noreturn]] void refuse_at(const std::string& place, const std::string& message);

}  // namespace culprit::config
