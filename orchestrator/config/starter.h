#pragma once

#include <set>
#include <string>
#include <string_view>

namespace culprit::config {

/// A first config for a repository.
struct Starter {
  std::string kind;  ///< What the repository was taken for, such as "a Linux kernel".
  std::string text;
};

/// `files` are the repository's first two levels of names. `range` and `branch` may be empty.
Starter starter_for(const std::string& repo, const std::set<std::string>& files,
                    const std::string& range, const std::string& branch,
                    const std::string& cmake_lists = {});

/// `text` as a TOML value; a script that ends in a newline keeps its lines.
std::string toml_string(std::string_view text);

}  // namespace culprit::config
