#include <unistd.h>

#include "fixture.h"
#include "history/forge.h"
#include "vm/host/process.h"

namespace culprit::history {
namespace {

class Opening : public HistoryTest {
 protected:
  /// Runs the command with which the refusal of `path` ends, beside it.
  void apply_cure(const std::filesystem::path& path) const {
    try {
      Repository::open(path).resolve("HEAD~1");
      ADD_FAILURE() << path << " was not refused";
    } catch (const model::InputError& error) {
      const std::string message = error.what();
      vm::Command cure = vm::shell(message.substr(message.find("run: ") + 5));
      cure.folder = folder.path();
      const vm::Output output = vm::run(cure);
      EXPECT_TRUE(output.exit.ok()) << message << '\n' << output.err;
    }
  }

  std::string first = repo.commit("First", {{"a", "1"}});
  std::string second = repo.commit("Second", {{"a", "2"}});
  std::string url = "file://" + repo.path().string();
};

TEST_F(Opening, TakesBareRepositoriesAndLinkedWorktrees) {
  repo.git({"clone", "--bare", ".", at("bare.git")});
  repo.git({"worktree", "add", "--detach", at("linked"), first});
  repo.git({"config", "core.repositoryformatversion", "1"});
  repo.git({"config", "extensions.worktreeConfig", "true"});
  EXPECT_EQ(Repository::open(at("bare.git")).resolve("HEAD"), id(second));
  EXPECT_EQ(Repository::open(at("linked")).resolve("HEAD"), id(first));
}

TEST_F(Opening, TakesAnotherUsersRepository) {
  if (getuid() != 0) {
    GTEST_SKIP() << "only root can give files away";
  }
  ASSERT_TRUE(vm::run({.arguments = {"chown", "-R", "12345", repo.path()}}).exit.ok());
  EXPECT_EQ(open().resolve("main"), id(second));
}

TEST_F(Opening, NamesWhatIsNoRepository) {
  std::filesystem::create_directory(repo.path() / "inner");
  EXPECT_THAT([&] { Repository::open(at("nowhere")); }, refuses("does not exist"));
  EXPECT_THAT([&] { Repository::open(repo.path() / "inner"); }, refuses("top folder"));
}

TEST_F(Opening, GivesACureForAShallowClone) {
  repo.git({"clone", "--depth=1", url, at("shallow")});
  EXPECT_EQ(Repository::open(at("shallow")).resolve("HEAD"), id(second));
  apply_cure(at("shallow"));
  EXPECT_EQ(Repository::open(at("shallow")).resolve("HEAD~1"), id(first));
}

TEST_F(Opening, GivesACureForAPartialClone) {
  repo.git({"config", "uploadpack.allowFilter", "true"});
  repo.git({"clone", "--no-checkout", "--filter=tree:0", url, at("partial")});
  apply_cure(at("partial"));
  EXPECT_THAT(Repository::open(at("partial")).changed_files(id(first), id(second)),
              ElementsAre("a"));
}

TEST_F(Opening, GivesACureForSha256) {
  repo.git({"init", "--initial-branch=main", "--object-format=sha256", at("long")});
  repo.git({"-C", at("long"), "commit", "--allow-empty", "-m", "Long hash"});
  apply_cure(at("long"));
  const Repository copy = Repository::open(at("COPY"));
  EXPECT_EQ(copy.commit(copy.resolve("main")).subject, "Long hash");
}

class Revisions : public HistoryTest {
 protected:
  std::string commit_at(std::int64_t time) {
    repo.set_time(time);
    return repo.commit("Dated");
  }

  static constexpr std::int64_t moment = 1'522'846'789;  // 2018-04-04 12:59:49 UTC
  std::string april_3 = commit_at(moment - 86'400);
  std::string noon = commit_at(moment);
  std::string evening = commit_at(moment + 20'000);
  std::string april_6 = commit_at(moment + 172'800);
};

TEST_F(Revisions, AreWhatGitCanName) {
  repo.git({"tag", "--annotate", "--message=Release", "v1", noon});
  repo.git({"update-ref", "refs/remotes/origin/stable/14", evening});
  EXPECT_EQ(open().resolve("v1"), id(noon));
  EXPECT_EQ(open().resolve(" v1^ "), id(april_3));
  EXPECT_EQ(open().resolve(evening.substr(0, 10)), id(evening));
  EXPECT_EQ(open().resolve("stable/14"), id(evening));
  EXPECT_THAT([&] { open().resolve("v2"); }, refuses("unknown revision \"v2\""));
  EXPECT_THAT([&] { open().resolve("HEAD^{tree}"); }, refuses("name a commit"));
}

TEST_F(Revisions, MayBeDatesInUtc) {
  EXPECT_EQ(open().resolve("2018.04.04.12.59.49"), id(noon));
  EXPECT_EQ(open().resolve("2018.04.04.12.59.48"), id(april_3));
  EXPECT_EQ(open().resolve("2018-04-04T14:59:49+02:00"), id(noon));
  EXPECT_EQ(open().resolve("2018-04-04 13:00 UTC"), id(noon));
  EXPECT_EQ(open().resolve("2018-04-04"), id(evening));
  EXPECT_EQ(open().resolve("main@{2018-04-03}"), id(april_3));
  repo.git({"branch", "short", noon});
  EXPECT_EQ(open().resolve("2030-01-01", "short"), id(noon));
  EXPECT_THAT([&] { open().resolve("2018-02-30"); }, refuses("no such date"));
  EXPECT_THAT([&] { open().resolve("2001-01-01"); }, refuses("its first is of 2018-04-03"));
}

TEST_F(Revisions, MakeRanges) {
  for (const char* range : {"2018.04.04.12.59.49..2018.04.07.00.00.00", "HEAD~2..", "main~2...main",
                            "HEAD~2 .. HEAD"}) {
    const Range ends = open().resolve_range(range);
    EXPECT_EQ(ends.old_end, id(noon)) << range;
    EXPECT_EQ(ends.new_end, id(april_6)) << range;
  }
}

TEST_F(Revisions, ThatMakeNoRangeAreRefused) {
  EXPECT_THAT([&] { open().resolve_range("main"); }, refuses("write OLD..NEW"));
  EXPECT_THAT([&] { open().resolve_range("main..HEAD"); }, refuses("is empty"));
  EXPECT_THAT([&] { open().resolve_range("main..main~2"); }, refuses("write main~2..main"));
  repo.git({"checkout", "--orphan", "other"});
  repo.commit("Unrelated");
  EXPECT_THAT([&] { open().resolve_range("main..other"); }, refuses("no history in common"));
}

using Commits = HistoryTest;

TEST_F(Commits, AreReadInFull) {
  const std::string parent = repo.commit("Base", {{"keep", ""}, {"x/gone", ""}, {"y", "file"}});
  repo.git({"rm", "-r", "x", "y"});
  repo.set_time(1'600'000'000);
  const std::string child = repo.commit("Subject\n\nBody.\nMore.", {{"y/z", ""}, {"y.c", ""}});
  const model::Commit commit = open().commit(id(child), WithFiles::Yes);
  EXPECT_EQ(commit.author, "Test history");
  EXPECT_EQ(commit.committed_at, 1'600'000'000);
  EXPECT_EQ(commit.subject, "Subject");
  EXPECT_EQ(commit.body, "Body.\nMore.");
  EXPECT_THAT(commit.parents, ElementsAre(id(parent)));
  EXPECT_THAT(commit.files, ElementsAre("x/gone", "y", "y.c", "y/z"));
  EXPECT_TRUE(open().commit(id(child)).files.empty());
}

TEST_F(Commits, InOtherEncodingsBecomeUtf8) {
  const auto subject_of = [&](const std::string& header, const std::string& message) {
    const std::string object = "tree " + repo.git({"write-tree"}) +
                               "\nauthor A <a@b> 1 +0000\ncommitter A <a@b> 1 +0000\n" + header;
    const std::string hash =
        repo.git({"hash-object", "-w", "-t", "commit", "--stdin"}, object + '\n' + message);
    return open().commit(id(hash)).subject;
  };
  EXPECT_EQ(subject_of("", "caf\xe9"), "café");
  EXPECT_EQ(subject_of("encoding KOI8-R\n", "\xc4\xc1"), "да");
  EXPECT_EQ(subject_of("encoding nonsense\n", "a\xff"), "a\uFFFD");
  EXPECT_EQ(subject_of("", ""), "");
}

TEST(Forge, IsGuessedFromTheRemote) {
  EXPECT_EQ(forge_commit_url("git@github.com:NetBSD/src.git"),
            "https://github.com/NetBSD/src/commit/{commit}");
  EXPECT_EQ(forge_commit_url("https://user:token@gitlab.com/a/b/c/"),
            "https://gitlab.com/a/b/c/-/commit/{commit}");
  EXPECT_EQ(forge_commit_url("git://git.kernel.org/pub/scm/linux.git"),
            "https://git.kernel.org/pub/scm/linux.git/commit/?id={commit}");
  EXPECT_EQ(forge_commit_url("https://git.freebsd.org/src.git"),
            "https://cgit.freebsd.org/src/commit/?id={commit}");
  EXPECT_EQ(forge_commit_url("/home/src"), "");
  EXPECT_EQ(forge_commit_url("https://example.org/src"), "");
  EXPECT_EQ(forge_commit_url("https://github.com/a/\"><b>"), "");
}

}  // namespace
}  // namespace culprit::history
