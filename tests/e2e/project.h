#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "testing/git_repo.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::e2e {

using Files = std::map<std::string, std::string>;
using Words = std::vector<std::string>;

/// The parts of a config. By default a build copies the files named cost* and fails while a file
/// named "broken" holds anything, and the workload prints the sum of the costs.
struct Config {
  std::string source;  ///< Lines after `repo`.
  std::string build_command = "test ! -s broken && cp cost* \"$CULPRIT_OUT\"";
  std::string build;
  std::string machine = "kind = \"host\"";
  std::string workload_command =
      R"sh(cat "$CULPRIT_OUT"/cost* | awk '{ sum += $1 } END { print "value", sum }')sh";
  std::string workload;
  std::string metrics = "[[metric]]\nname = \"value\"\nregex = 'value (\\S+)'";
  std::string search = "build_cost = 2";
  std::string more;  ///< Further sections.
};

/// A user's folder, with a repository and a culprit.toml, in which the real program is run.
class Project : public ::testing::Test {
 protected:
  Project();

  const std::filesystem::path& home() const { return home_; }

  /// Commits 0 to `last`, the first costing 100, each with the files given for it. Tags the ends as
  /// "old" and "new", and keeps the hashes in `commits`.
  void make_history(std::size_t last, const std::map<std::size_t, Files>& changes = {});

  std::string config_text() const;
  /// Writes `config` to culprit.toml, and gives the command that would run culprit there.
  vm::Command command(const Words& arguments) const;
  vm::Output culprit(const Words& arguments) const;
  /// In the background, with its output in background.log.
  vm::Process start(const Words& arguments) const;

  /// `culprit run old..new`, which must succeed; gives the JSON report.
  nlohmann::json search(const Words& options = {}) const;
  nlohmann::json report() const;
  /// The first column of the first row.
  std::int64_t sql(const std::string& query) const;

  /// The command lines of the workers of this project, and of all that they started.
  Words workers_left() const;

  Config config;
  vm::Variables exported;  ///< By the shell that starts culprit.

 private:
  vm::TemporaryFolder folder_;
  std::filesystem::path home_;

 protected:
  testing::GitRepo repo;
  Words commits;
};

/// The `after` of each step, in the report's order.
Words culprits_in(const nlohmann::json& report);

/// Polls for up to two minutes.
bool eventually(const std::function<bool()>& condition);

/// Exit 2, nothing on standard output, and a message that holds `text`.
::testing::AssertionResult refused(const vm::Output& output, const std::string& text);

}  // namespace culprit::e2e
