#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "history/repository.h"

namespace culprit::history {

/// What a commit does to one file, by the names in its code. Comments are left out.
struct FileEdit {
  std::string path;
  /// Of the functions, classes and macros that the changed lines lie in or define.
  std::set<std::string> scopes;
  std::set<std::string> names;  ///< Those that it adds or removes, and does not merely move.
  bool changes_code = false;
};

/// Against the commit's only parent; nothing for a merge. Of files that are not `wanted`, or are
/// not text, only the path is given.
std::vector<FileEdit> edits_of(const Repository& repository, const model::CommitId& commit,
                               const std::function<bool(const std::string& path)>& wanted);

/// Every identifier in `code`.
std::set<std::string> names_in(std::string_view code);

/// The identifiers in each function that is defined at the left margin.
std::map<std::string, std::set<std::string>> definitions_in(const std::string& code);

/// The commits that a message says it reverts, or lands again, as it spells them.
std::vector<std::string> reverted_in(const std::string& message);

}  // namespace culprit::history
