#include "history/patches.h"

#include <gmock/gmock.h>

#include "narrow/reduction.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"

namespace culprit::history {
namespace {

class Patches : public ::testing::Test {
 protected:
  std::vector<FilePatch> between(const std::string& before, const std::string& after) const {
    return patches_between(Repository::open(repo.path()), model::CommitId::from_hex(before),
                           model::CommitId::from_hex(after));
  }

  /// The id of the tree that `patch` makes of `commit`.
  std::string applied(const std::string& commit, const std::string& patch) const {
    repo.git({"read-tree", commit});
    repo.git({"apply", "--cached"}, patch);
    return repo.git({"write-tree"});
  }

  vm::TemporaryFolder folder;
  testing::GitRepo repo{folder.path() / "repo"};
};

std::string repeated(const std::string& line, int times) {
  return times == 0 ? "" : line + repeated(line, times - 1);
}

TEST_F(Patches, EveryKindOfChangeAppliesAloneAndAllMakeTheCommit) {
  using namespace std::string_literals;
  const std::string before = repo.commit("Before", {{"binary", "a\0b"s},
                                                    {"crlf", "one\r\ntwo\r\n"},
                                                    {"emptied", "x\n"},
                                                    {"gone", "going\n"},
                                                    {"gone empty", ""},
                                                    {"mode", "same\n"},
                                                    {"moved", repeated("stays as it is\n", 9)},
                                                    {"moved and edited", repeated("text\n", 30)},
                                                    {"no newline", "@@ -1 +1 @@"},
                                                    {"odd \"\xff\n name", "1\n"}});
  repo.git({"rm", "-q", "gone", "gone empty", "moved", "moved and edited"});
  std::filesystem::permissions(repo.path() / "mode", std::filesystem::perms::owner_all);
  std::filesystem::create_symlink("mode", repo.path() / "link");
  const std::string after = repo.commit("After", {{"binary", "a\0c"s},
                                                  {"crlf", "one\r\nthree\r\n"},
                                                  {"emptied", ""},
                                                  {"new/edited", repeated("text\n", 30) + "more\n"},
                                                  {"new/file", "fresh\n"},
                                                  {"new/moved", repeated("stays as it is\n", 9)},
                                                  {"no newline", "@@ -2 +2 @@"},
                                                  {"odd \"\xff\n name", "2\n"}});
  repo.git({"config", "diff.noprefix", "true"});
  std::string all;
  for (const FilePatch& file : between(before, after)) {
    const std::string patch = file.text(narrow::first_indexes(file.hunks.size()));
    EXPECT_NE(applied(before, patch), repo.git({"rev-parse", before + "^{tree}"})) << patch;
    all += patch;
  }
  EXPECT_EQ(applied(before, all), repo.git({"rev-parse", after + "^{tree}"}));
}

TEST_F(Patches, AHunkGoesToItsOwnPlaceAmongLinesThatAreAllAlike) {
  const std::string lines = repeated("same\n", 20);
  const std::string start = "first\n" + lines + "middle\n";
  const std::string before =
      repo.commit("Before", {{"file", start + lines + "x\n" + lines + "x\n" + lines}});
  const std::string end = lines + "y\n" + lines + "x\n" + lines;
  const std::string after = repo.commit("After", {{"file", repeated("new\n", 21) + start + end}});
  const FilePatch file = between(before, after).at(0);
  ASSERT_EQ(file.hunks.size(), 2U);
  EXPECT_EQ(repo.git({"show", applied(before, file.text({1})) + ":file"}) + "\n", start + end);
}

TEST_F(Patches, OweNothingToTheUsersIndex) {
  const std::string before = repo.commit("Before", {{"a", "1\n"}});
  const std::string after = repo.commit("After", {{"a", "2\n"}});
  repo.git({"update-index", "--split-index"});
  EXPECT_EQ(between(before, after).size(), 1);
}

}  // namespace
}  // namespace culprit::history
