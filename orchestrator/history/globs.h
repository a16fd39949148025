#pragma once

#include <memory>
#include <string>
#include <vector>

namespace re2 {
class RE2;
}

namespace culprit::history {

/// Globs as in .gitignore: `*` stays within a name, `**` crosses folders, a folder stands for all
/// that is in it, and a glob without a slash matches at any depth.
class Globs {
 public:
  /// Throws model::InputError, naming `setting`, for one that is malformed.
  Globs(const std::vector<std::string>& globs, const std::string& setting);

  /// Whether any of them does. `path` need not be UTF-8.
  bool match(const std::string& path) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace culprit::history
