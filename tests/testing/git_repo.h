#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace culprit::testing {

/// A real repository on the branch "main", made with the git program and blind to the user's own
/// git settings. Every failure throws.
class GitRepo {
 public:
  explicit GitRepo(std::filesystem::path folder);

  const std::filesystem::path& path() const { return folder_; }

  /// The output of `git ARGUMENTS`, without its last newline.
  std::string git(const std::vector<std::string>& arguments, const std::string& input = {}) const;

  /// Writes the files, commits everything an hour after the last commit, and returns the hash.
  std::string commit(const std::string& message,
                     const std::map<std::string, std::string>& files = {});

  /// Like commit() for each entry, with the subjects "Change N", in one go.
  std::vector<std::string> commit_each(
      const std::vector<std::map<std::string, std::string>>& changes);

  /// Merges the branches into the current one with a merge commit, and returns its hash.
  std::string merge(const std::vector<std::string>& branches);

  /// The date of the next commit, in seconds since 1970.
  void set_time(std::int64_t time) { time_ = time; }

 private:
  std::filesystem::path folder_;
  std::int64_t time_ = 1'500'000'000;
};

}  // namespace culprit::testing
