#include "history/mirror.h"

#include <unistd.h>
#include "fixture.h"
#include "vm/host/process.h"

namespace culprit::history {
namespace {

class Mirror : public HistoryTest {
 protected:
  model::CommitId fetch(const std::string& branch = {}) const {
    return fetch_branch("file://" + repo.path().string(), at("mirror"), branch);
  }

  std::string first = repo.commit("First");
  std::string second = repo.commit("Second");
};

TEST_F(Mirror, FollowsBranchesTagsAndHead) {
  repo.git({"tag", "v1", first});
  repo.git({"checkout", "-b", "trunk"});
  const std::string third = repo.commit("Third");
  EXPECT_EQ(fetch(), id(third));
  EXPECT_EQ(fetch("main"), id(second));
  EXPECT_EQ(Repository::open(at("mirror")).resolve("v1"), id(first));
  repo.git({"checkout", "--detach"});
  const std::string detached = repo.commit("On no branch");
  EXPECT_EQ(fetch(), id(detached));
}

TEST_F(Mirror, KeepsWhatAForcePushDrops) {
  fetch();
  repo.git({"reset", "--hard", first});
  const std::string rewritten = repo.commit("Rewritten");
  EXPECT_EQ(fetch("main"), id(rewritten));
  repo.git({"-C", at("mirror"), "gc", "--prune=now"});
  EXPECT_TRUE(Repository::open(at("mirror")).contains(id(second)));
}

TEST_F(Mirror, GivesUpOnASourceThatHangs) {
  setenv("GIT_SSH_COMMAND", "sleep 600 #", 1);
  EXPECT_THAT([&] { update_mirror("nowhere:repo", at("mirror"), std::chrono::milliseconds(200)); },
              ::testing::ThrowsMessage<model::HostError>(::testing::HasSubstr("--max-time")));
  unsetenv("GIT_SSH_COMMAND");
}

TEST_F(Mirror, NoticesADeletedBranch) {
  repo.git({"branch", "topic"});
  fetch("topic");
  repo.git({"branch", "-D", "topic"});
  EXPECT_THAT([&] { fetch("topic"); }, refuses("unknown revision \"topic\""));
}

TEST_F(Mirror, HealsAfterAKilledFetch) {
  fetch();
  vm::write_file(at("mirror/refs/heads/main.lock"), "");
  const std::string third = repo.commit("Third");
  EXPECT_EQ(fetch(), id(third));
}

TEST_F(Mirror, BlamesTheUserOnlyForTheFirstFetch) {
  EXPECT_THAT([&] { update_mirror("file://" + at("typo").string(), at("other")); },
              refuses("Check source.repo"));
  fetch();
  vm::remove_tree(repo.path());
  EXPECT_THAT([&] { fetch(); }, refuses<model::HostError>("cannot fetch"));
}

TEST(Urls, AreToldFromPaths) {
  EXPECT_TRUE(is_url("https://example.org/a"));
  EXPECT_TRUE(is_url("git@example.org:a/b"));
  EXPECT_FALSE(is_url("/srv/a:b"));
  EXPECT_FALSE(is_url("../linux"));
}

TEST_F(Mirror, FollowsAnotherUsersClone) {
  if (::geteuid() != 0) {
    GTEST_SKIP() << "only root can give a folder away";
  }
  ASSERT_TRUE(vm::run({.arguments = {"chown", "-R", "nobody", repo.path()}}).exit.ok());
  EXPECT_EQ(fetch_branch(repo.path(), at("mirror"), "main"), id(second));
}

}  // namespace
}  // namespace culprit::history
