#include "search/builds/comparable_builds.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace culprit::search {
namespace {

class BuildEnvironment : public ::testing::Test {
 protected:
  /// Builds each commit from clean, and runs it three times, with its level as the figure.
  void build_each(const std::vector<std::pair<int, double>>& levels) {
    for (const auto& [commit, level] : levels) {
      const Subject subject{model::CommitId::from_hex(fmt::format("{:040}", commit))};
      const Artifact artifact = ++builds_made;
      record.builds[subject].successes.push_back({static_cast<std::int64_t>(artifact), artifact});
      record.builds[subject].artifact = artifact;
      for (int run = 0; run < 3; ++run) {
        record.runs.push_back({subject, artifact, {.values = {level}}});
      }
    }
  }

  bool has_moved() const {
    const ArtifactLevels levels(record);
    return ComparableBuilds(record, levels).moved_at().has_value();
  }

  Record record{.metrics = {{.name = "value"}}};
  std::size_t builds_made = 0;
};

TEST_F(BuildEnvironment, HasMovedIfThreeCommitsChangeAlike) {
  build_each({{1, 108}, {2, 108}, {3, 108}});
  build_each({{3, 100}, {1, 100}, {2, 100}});
  EXPECT_TRUE(has_moved());
}

TEST_F(BuildEnvironment, HasNotIfAFourthStaysAsItWas) {
  build_each({{1, 108}, {2, 100}, {3, 108}, {4, 108}});
  build_each({{4, 100}, {1, 100}, {2, 100}, {3, 100}});
  EXPECT_FALSE(has_moved());
}

}  // namespace
}  // namespace culprit::search
