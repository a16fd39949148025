#include "build/ranges.h"

#include "fixture.h"

namespace culprit::build {
namespace {

class Ranges : public BuildTest {
 protected:
  RangeRules rules_for(const std::vector<std::string>& ranges) {
    request.settings.build.emplace();
    for (const std::string& range : ranges) {
      request.settings.build->ranges.push_back({.commits = range});
    }
    return {repository, request.settings};
  }

  std::vector<std::string> hashes =
      repo.commit_each(std::vector<std::map<std::string, std::string>>(10));
  history::Repository repository = history::Repository::open(repo.path());
  std::vector<model::CommitId> line = repository.path(std::nullopt, repository.resolve("HEAD"));
};

TEST_F(Ranges, IncludeBothEnds) {
  const RangeRules rules =
      rules_for({".." + hashes[2], hashes[2] + ".." + hashes[4], hashes[7], hashes[7] + ".."});
  EXPECT_THAT(rules.segments(line),
              ElementsAre(Segment{0, {0}}, Segment{2, {0, 1}}, Segment{3, {1}}, Segment{5, {}},
                          Segment{7, {2, 3}}, Segment{8, {3}}));
  EXPECT_THAT(rules_for({}).segments(line), ElementsAre(Segment{0, {}}));
}

TEST_F(Ranges, LastOnABranchThatLacksTheirEnd) {
  repo.git({"checkout", "-b", "side", hashes[3]});
  const model::CommitId side = model::CommitId::from_hex(repo.commit("Side"));
  EXPECT_THAT(rules_for({hashes[1] + ".." + hashes[5], hashes[4] + ".."}).active_at(side),
              ElementsAre(0));
}

TEST_F(Ranges, ThatAreWrongAreNamed) {
  EXPECT_THAT([&] { rules_for({"main..main~1"}); },
              ThrowsMessage<model::InputError>(HasSubstr("write main~1..main")));
  EXPECT_THAT([&] { rules_for({"v9.."}); },
              ThrowsMessage<model::InputError>(HasSubstr("\"v9..\": unknown revision")));
}

TEST_F(Ranges, HaveTheirPicksPinned) {
  const config::Build pinned = with_pinned_picks(
      repository, {.cherry_pick = {"main"}, .ranges = {{.cherry_pick = {"main^"}}}});
  EXPECT_THAT(pinned.cherry_pick, ElementsAre(hashes[9]));
  EXPECT_THAT(pinned.ranges[0].cherry_pick, ElementsAre(hashes[8]));
}

}  // namespace
}  // namespace culprit::build
