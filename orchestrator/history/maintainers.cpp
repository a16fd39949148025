#include "history/maintainers.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <sstream>

namespace culprit::history {
namespace {

struct Subsystem {
  std::vector<std::string> lists;
  std::vector<std::string> included;
  std::vector<std::string> excluded;

  bool has(const std::string& file) const {
    // A pattern that ends in "/" takes in all below it; any other stays at its own depth.
    const auto matches = [&](const std::string& pattern) {
      return pattern.ends_with('/') ? fnmatch((pattern + '*').c_str(), file.c_str(), 0) == 0
                                    : fnmatch(pattern.c_str(), file.c_str(), FNM_PATHNAME) == 0 ||
                                          file.starts_with(pattern + '/');
    };
    return std::ranges::any_of(included, matches) && std::ranges::none_of(excluded, matches);
  }
};

}  // namespace

std::vector<std::string> lists_for(const std::string& maintainers,
                                   const std::vector<std::string>& files) {
  std::set<std::string> lists;
  Subsystem subsystem;
  std::istringstream lines(maintainers + "\n\n");
  for (std::string line; std::getline(lines, line);) {
    std::string tag;
    std::string value;
    std::istringstream(line) >> tag >> value;
    if (tag.empty()) {
      if (std::ranges::any_of(files,
                              [&](const std::string& file) { return subsystem.has(file); })) {
        lists.insert(subsystem.lists.begin(), subsystem.lists.end());
      }
      subsystem = {};
    } else if (line.starts_with("L:") && line.find("subscribers-only") == std::string::npos) {
      subsystem.lists.push_back(value);
    } else if (line.starts_with("F:") || line.starts_with("X:")) {
      (line.starts_with("F:") ? subsystem.included : subsystem.excluded).push_back(value);
    }
  }
  return {lists.begin(), lists.end()};
}

}  // namespace culprit::history
