#pragma once

#include <string>
#include <vector>

namespace culprit::config {

/// [source]
struct Source {
  std::string repo;  ///< An absolute path or a URL; empty if only ready-made images are compared.
  std::string range;
  std::string branch;
  std::vector<std::string> paths;   ///< Globs of the files that can matter; empty means all.
  std::vector<std::string> ignore;  ///< Globs of files that cannot.
  std::string commit_url;           ///< Holds "{commit}".
};

}  // namespace culprit::config
