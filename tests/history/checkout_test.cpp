#include "history/checkout.h"

#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <cstdlib>

#include "fixture.h"
#include "history/mirror.h"
#include "support/digest.h"

namespace culprit::history {
namespace {

class Checkouts : public HistoryTest {
 protected:
  using Kind = Amendment::Kind;
  using Leftovers = Checkout::Leftovers;

  void move(const std::string& commit, const std::vector<Amendment>& amendments = {},
            Leftovers leftovers = Leftovers::Remove) const {
    Checkout(repo.path(), at("tree"), at("mirrors")).move_to(id(commit), leftovers, amendments);
  }
  std::string text_of(const std::string& file) const { return vm::read_file(at("tree") / file); }
  bool has(const std::string& file) const { return std::filesystem::exists(at("tree") / file); }
  Amendment patch(const std::string& text) const {
    vm::write_file(at("fix.patch"), text);
    return {.kind = Kind::Patch, .patch = at("fix.patch")};
  }
  std::string diff(const std::string& commit) const {
    return repo.git({"diff", commit + '^', commit}) + '\n';
  }

  std::string first = repo.commit("First", {{"a", "1\n2\n3\n4\n5\n6\n7\n8\n9\n"}, {"b", "b\n"}});
  std::string second =
      repo.commit("Second", {{"a", "one\n2\n3\n4\n5\n6\n7\n8\n9\n"}, {"c", "c\n"}});
  std::string third = repo.commit("Third", {{"a", "one\n2\n3\n4\n5\n6\n7\n8\nnine\n"}});
};

TEST_F(Checkouts, AreRepositoriesAtTheCommit) {
  move(third);
  repo.git({"tag", "--annotate", "--message=Release", "v1", first});
  move(second);
  EXPECT_EQ(repo.git({"-C", at("tree"), "rev-parse", "HEAD"}), second);
  EXPECT_THAT(repo.git({"-C", at("tree"), "describe", "--dirty"}),
              ::testing::MatchesRegex("v1-1-g[0-9a-f]+"));
  move(first);
  EXPECT_FALSE(has("c"));
}

TEST_F(Checkouts, NeverWriteToTheRepositoryEvenFromOneOfItsHooks) {
  vm::write_file(repo.path() / "b", "not committed");
  const std::string before = support::digest_of_path(repo.path());
  const Amendment fix = patch(diff(second));
  setenv("GIT_INDEX_FILE", (repo.path() / ".git/index").c_str(), 1);
  move(first, {{.kind = Kind::CherryPick, .commit = id(third)}, fix});
  unsetenv("GIT_INDEX_FILE");
  EXPECT_EQ(text_of("b"), "b\n");
  EXPECT_EQ(support::digest_of_path(repo.path()), before);
}

TEST_F(Checkouts, KeepLeftoversOnlyOnRequestAndEditsNever) {
  move(first);
  vm::write_file(at("tree/objects/a.o"), "");
  vm::write_file(at("tree/b"), "edited by a build");
  move(second, {}, Leftovers::Keep);
  EXPECT_TRUE(has("objects/a.o"));
  EXPECT_EQ(text_of("b"), "b\n");
  move(second);
  EXPECT_FALSE(has("objects"));
}

TEST_F(Checkouts, LeaveUnchangedFilesAloneEvenIfPatched) {
  const Amendment fix = patch("--- a/b\n+++ b/b\n@@ -1 +1 @@\n-b\n+patched\n");
  move(first, {fix});
  const auto long_ago = std::filesystem::last_write_time(at("tree/b")) - std::chrono::hours(1);
  std::filesystem::last_write_time(at("tree/b"), long_ago);
  repo.git({"-C", at("tree"), "update-index", "--refresh"});
  move(third, {fix});
  EXPECT_EQ(text_of("b"), "patched\n");
  EXPECT_EQ(std::filesystem::last_write_time(at("tree/b")), long_ago);
  move(third);
  EXPECT_EQ(text_of("b"), "b\n");
}

TEST_F(Checkouts, PickAndRevertByMerging) {
  move(first, {{.kind = Kind::CherryPick, .commit = id(third)}});
  EXPECT_EQ(text_of("a"), "1\n2\n3\n4\n5\n6\n7\n8\nnine\n");
  move(third, {{.kind = Kind::Revert, .commit = id(second)}});
  EXPECT_EQ(text_of("a"), "1\n2\n3\n4\n5\n6\n7\n8\nnine\n");
  EXPECT_FALSE(has("c"));
}

TEST_F(Checkouts, PassOverWhatTheCommitAlreadyHas) {
  move(third, {{.kind = Kind::CherryPick, .commit = id(second)}, patch(diff(third))});
  EXPECT_EQ(text_of("a"), "one\n2\n3\n4\n5\n6\n7\n8\nnine\n");
}

TEST_F(Checkouts, TakeAPatchSavedWithCrlfAndABom) {
  move(second, {patch("\xEF\xBB\xBF" + boost::replace_all_copy(diff(third), "\n", "\r\n"))});
  EXPECT_EQ(text_of("a"), "one\n2\n3\n4\n5\n6\n7\n8\nnine\n");
}

TEST_F(Checkouts, NameConflictsAndGoOn) {
  const std::string fourth = repo.commit("Fourth", {{"a", "one\n2\n3\n4\n5\n6\n7\n8\nIX\n"}});
  const Amendment revert{.kind = Kind::Revert, .commit = id(third)};
  EXPECT_THAT([&] { move(fourth, {revert}); },
              refuses<CheckoutConflict>("revert of " + third.substr(0, 12) + " conflicts in a"));
  EXPECT_THAT([&] { move(fourth, {patch(diff(third))}); },
              refuses<CheckoutConflict>("the patch fix.patch conflicts"));
  move(first);
  EXPECT_EQ(text_of("a"), "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
}

TEST_F(Checkouts, HealFromAnyDamage) {
  for (const char* victim : {"index.lock", "index", "HEAD", "config", "objects/info/alternates"}) {
    move(first);
    vm::write_file(at("tree/.git") / victim, "garbage");
    move(second);
    EXPECT_EQ(text_of("c"), "c\n") << victim;
  }
  vm::remove_tree(at("tree/.git"));
  move(first);
  EXPECT_FALSE(has("c"));
}

class Submodules : public Checkouts {
 protected:
  Submodules() {
    repo.git({"submodule", "add", "../library", "third party/lib"});
    with_new = repo.commit("Add the library");
    repo.git({"-C", "third party/lib", "checkout", old_library});
    with_old = repo.commit("Go back");
  }

  testing::GitRepo library{at("library")};
  std::string old_library = library.commit("Old", {{"version", "old"}});
  std::string new_library = library.commit("New", {{"version", "new"}});
  std::string with_new;
  std::string with_old;
};

TEST_F(Submodules, AreAtTheirRecordedCommitsAndGoWhenRemoved) {
  vm::remove_tree(library.path());
  move(with_new);
  EXPECT_EQ(text_of("third party/lib/version"), "new");
  move(with_old, {}, Leftovers::Keep);
  EXPECT_EQ(text_of("third party/lib/version"), "old");
  move(third, {}, Leftovers::Keep);
  EXPECT_FALSE(has("third party/lib"));
}

TEST_F(Submodules, ThatTheRepositoryLacksAreFetched) {
  repo.git({"submodule", "deinit", "--force", "--all"});
  vm::remove_tree(repo.path() / ".git/modules");
  move(with_old);
  EXPECT_EQ(text_of("third party/lib/version"), "old");
}

TEST_F(Submodules, WhoseCommitIsLostAreTheCommitsFault) {
  repo.git({"update-index", "--cacheinfo", "160000," + std::string(40, '1') + ",third party/lib"});
  repo.git({"commit", "-m", "Point at nothing"});
  EXPECT_THAT([&] { move(repo.git({"rev-parse", "HEAD"})); },
              refuses<CheckoutConflict>("of the submodule third party/lib"));
}

TEST_F(Submodules, WhoseAddressIsGoneAreTheFaultOfTheirCommits) {
  repo.git({"submodule", "deinit", "--force", "--all"});
  repo.git({"rm", "-q", "third party/lib"});
  repo.commit("Drop the library");
  vm::remove_tree(repo.path() / ".git/modules");
  vm::remove_tree(library.path());
  EXPECT_THAT([&] { move(with_old); }, refuses<CheckoutConflict>("git submodule update"));
}

TEST_F(Submodules, ThatMovedAreFetchedFromWhereTheyAreNow) {
  repo.git({"submodule", "deinit", "--force", "--all"});
  vm::remove_tree(repo.path() / ".git/modules");
  std::filesystem::rename(library.path(), at("moved"));
  repo.git({"config", "-f", ".gitmodules", "submodule.third party/lib.url", "../moved"});
  repo.commit("Follow the library");
  move(with_old);
  EXPECT_EQ(text_of("third party/lib/version"), "old");
}

TEST_F(Submodules, WhoseLiveAddressIsDownAreTheHostsFault) {
  const std::string later = library.commit("Later", {{"version", "later"}});
  repo.git({"update-index", "--cacheinfo", "160000," + later + ",third party/lib"});
  repo.git({"commit", "-m", "Update the library"});
  vm::remove_tree(library.path());
  EXPECT_THAT([&] { move(repo.git({"rev-parse", "HEAD"})); },
              refuses<model::HostError>("cannot fetch"));
}

TEST_F(Checkouts, FollowAttributesIntoFilesThatDidNotChange) {
  const std::string plain = repo.commit("Add", {{"deep/er/text", "x\n"}});
  const std::string crlf = repo.commit("Ask", {{"deep/.gitattributes", "text eol=crlf\n"}});
  for (const Leftovers leftovers : {Leftovers::Keep, Leftovers::Remove}) {
    move(plain, {}, leftovers);
    EXPECT_EQ(text_of("deep/er/text"), "x\n");
    move(crlf, {}, leftovers);
    EXPECT_EQ(text_of("deep/er/text"), "x\r\n");
  }
  move(first, {}, Leftovers::Keep);
  EXPECT_FALSE(has("deep"));
}

TEST_F(Checkouts, ForgetWhatABuildToldGit) {
  move(first);
  repo.git({"-C", at("tree"), "config", "core.autocrlf", "true"});
  move(second);
  EXPECT_EQ(text_of("c"), "c\n");
  vm::write_file(at("tree/.git/info/attributes"), "* eol=crlf\n");
  move(third);
  EXPECT_EQ(text_of("a").find('\r'), std::string::npos);
}

TEST_F(Checkouts, WarnOfAPatchThatWentInByALooserWay) {
  const Checkout checkout(repo.path(), at("tree"), at("mirrors"));
  EXPECT_THAT(checkout.move_to(id(second), Leftovers::Remove, {patch(diff(third))}), ElementsAre());
  EXPECT_THAT(checkout.move_to(id(first), Leftovers::Remove,
                               {patch(boost::replace_all_copy(diff(third), "\n 7\n", "\n 7\r\n"))}),
              ElementsAre(HasSubstr("fix.patch does not apply as written")));
}

TEST_F(Checkouts, TakeEditsWhereTheyFit) {
  move(first, {{.kind = Kind::Edit, .file = "a", .from = "([12])\n", .to = "\\1,"},
               {.kind = Kind::Edit, .file = "b", .from = "b", .to = "x", .unless = "b"},
               {.kind = Kind::Edit, .file = "c", .from = "c", .to = "x"}});
  EXPECT_THAT(text_of("a"), ::testing::StartsWith("1,2,3\n"));
  EXPECT_EQ(text_of("b"), "b\n");
}

class Lfs : public Checkouts {
 protected:
  Lfs() {
    repo.git({"lfs", "install", "--local"});
    small = repo.commit("Small", {{".gitattributes", "*.bin filter=lfs -text\n"}, {"t.bin", "1"}});
    large = repo.commit("Large", {{"t.bin", "22"}});
  }

  std::string small;
  std::string large;
};

TEST_F(Lfs, FilesComeFromTheRepositorysOwnStore) {
  const std::string before = support::digest_of_path(repo.path());
  move(small);
  EXPECT_EQ(text_of("t.bin"), "1");
  move(large);
  EXPECT_EQ(text_of("t.bin"), "22");
  EXPECT_EQ(support::digest_of_path(repo.path()), before);
}

TEST_F(Lfs, FilesOfAMirrorComeFromItsSource) {
  update_mirror(repo.path(), at("mirror"));
  Checkout(at("mirror"), at("tree"), at("mirrors")).move_to(id(small), Leftovers::Remove);
  EXPECT_EQ(text_of("t.bin"), "1");
}

TEST_F(Lfs, AFileThatIsNowhereIsTheCommitsFault) {
  vm::remove_tree(repo.path() / ".git/lfs/objects");
  EXPECT_THAT([&] { move(small); }, refuses<CheckoutConflict>("git lfs fetch --all"));
}

}  // namespace
}  // namespace culprit::history
