#include "fixture.h"
#include "history/mirror.h"

namespace culprit::history {
namespace {

/// Two histories that only a replacement can join.
class JoinedHistories : public HistoryTest {
 protected:
  JoinedHistories() {
    repo.git({"checkout", "-q", "--orphan", "later"});
    root = repo.commit("Import", {{"a", "3"}});
    tip = repo.commit("Go on", {{"a", "4"}});
    repo.git({"commit-graph", "write", "--reachable"});
  }

  void expect_joined(const Repository& repository) const {
    EXPECT_THAT(repository.path(id(oldest), id(tip)),
                ElementsAre(id(oldest), id(last_old), id(root), id(tip)));
    EXPECT_EQ(repository.resolve("later~2"), id(last_old));
    EXPECT_EQ(repository.merge_base(id(side), id(tip)), id(oldest));
  }

  std::string oldest = repo.commit("Oldest", {{"a", "1"}});
  std::string side = repo.git({"commit-tree", "-p", oldest, "-m", "Side", oldest + "^{tree}"});
  std::string last_old = repo.commit("Last", {{"a", "2"}});
  std::string root;
  std::string tip;
};

TEST_F(JoinedHistories, ByAReplaceRefAreOneUnlessGitIsToldOtherwise) {
  repo.git({"branch", "side", side});
  repo.git({"replace", "--graft", root, last_old});
  expect_joined(open());
  update_mirror(repo.path(), at("mirror"));
  expect_joined(Repository::open(at("mirror")));
  repo.git({"config", "core.useReplaceRefs", "false"});
  EXPECT_FALSE(open().is_ancestor(id(oldest), id(tip)));
}

TEST_F(JoinedHistories, ByAGraftAreOne) {
  vm::write_file(repo.path() / ".git/info/grafts", "# joined\n" + root + ' ' + last_old + '\n');
  expect_joined(open());
}

TEST_F(JoinedHistories, RefuseAReplacementOfFilesWhereItIsMet) {
  repo.git({"replace", last_old, side});
  EXPECT_TRUE(open().is_ancestor(id(root), id(tip)));
  EXPECT_THAT([&] { open().resolve("main"); }, refuses("git replace -d " + last_old));
}

TEST_F(JoinedHistories, ABranchIsNotHiddenByATagOfItsName) {
  repo.git({"tag", "later", root});
  EXPECT_EQ(open().tip_of("later"), id(tip));
  EXPECT_EQ(open().resolve_range(root + "..", "later").new_end, id(tip));
  EXPECT_EQ(open().resolve("2100-01-01", "later"), id(tip));
  EXPECT_EQ(fetch_branch("file://" + repo.path().string(), at("mirror"), "later"), id(tip));
  EXPECT_EQ(open().resolve("later"), id(repo.git({"rev-parse", "refs/tags/later"})));
}

}  // namespace
}  // namespace culprit::history
