#include <chrono>
#include <csignal>

#include "fixture.h"

namespace culprit::build {
namespace {

class CommandBuild : public BuildTest {
 protected:
  model::BuildResult outcome_with(const std::string& command,
                                  model::Outcome expected = model::Outcome::Ok) {
    request.build.command = command;
    return outcome_of(first, expected);
  }
  model::BuildResult failure_with(const std::string& command) {
    return outcome_with(command, model::Outcome::Build);
  }
  model::BuildResult fault_with(const std::string& command) {
    return outcome_with(command, model::Outcome::HostFault);
  }

  /// Its artifact counts the builds that the tree has seen.
  static constexpr auto counting = R"(printf x >> seen; cp seen "$CULPRIT_OUT")";
  std::string first = repo.commit("First", {{"value", "1\n"}});
  std::string second = repo.commit("Second", {{"value", "2\n"}});
};

TEST_F(CommandBuild, RunsAsTheContractSays) {
  request.builder = at("with space, and comma/0");
  request.build.env["GREETING"] = "hello";
  request.build.command = R"(ls -A "$CULPRIT_OUT" > listing; printf x >> "$CULPRIT_WORK/kept"
      echo $CULPRIT_COMMIT $(git rev-parse HEAD) $GREETING $(cat value listing "$CULPRIT_WORK/kept") \
        > "$CULPRIT_OUT/said")";
  EXPECT_EQ(text_of(outcome_of(first), "said"), first + ' ' + first + " hello 1 x\n");
  EXPECT_EQ(text_of(outcome_of(second), "said"), second + ' ' + second + " hello 2 xx\n");
}

TEST_F(CommandBuild, IsCleanUnlessIncremental) {
  request.build.command = counting;
  const model::BuildResult one = outcome_of(first);
  const model::BuildResult other = outcome_of(second);
  EXPECT_TRUE(last.clean);
  EXPECT_EQ(one.artifact, other.artifact);
}

TEST_F(CommandBuild, IncrementalSaysWhenItReusedTheTree) {
  request.build.command = counting;
  request.build.incremental = true;
  outcome_of(first);
  EXPECT_TRUE(last.clean);
  const model::BuildResult reused = outcome_of(second);
  EXPECT_FALSE(last.clean);
  EXPECT_EQ(text_of(reused, "seen"), "xx");
  request.clean = true;
  EXPECT_EQ(text_of(outcome_of(second), "seen"), "x");
  request.clean = false;
  request.build.env["CFLAGS"] = "-O0";
  EXPECT_EQ(text_of(outcome_of(second), "seen"), "x");
}

TEST_F(CommandBuild, TrustsTheObjectsOfAnotherBootOnlyOnACluster) {
  request.build.command = counting;
  request.build.incremental = true;
  const auto is_clean_after_another_boot = [&] {
    outcome_of(first);
    std::string stamp = vm::read_file(request.builder / "stamp");
    const std::size_t boot = stamp.find(vm::read_file("/proc/sys/kernel/random/boot_id"));
    if (boot != std::string::npos) {
      stamp[boot] = 'x';
    }
    vm::write_file(request.builder / "stamp", stamp);
    outcome_of(second);
    return last.clean;
  };
  EXPECT_TRUE(is_clean_after_another_boot());
  request.settings.executor.kind = config::ExecutorKind::Slurm;
  EXPECT_FALSE(is_clean_after_another_boot());
}

TEST_F(CommandBuild, NeverTrustsTheObjectsOfABuildThatWasKilled) {
  request.build.incremental = true;
  request.build.command = std::string(counting) + "; grep -q 1 value || kill -9 $PPID";
  outcome_of(first);
  EXPECT_EXIT(attempt(second), ::testing::KilledBySignal(SIGKILL), "");
  vm::write_file(at("bad.patch"), "no patch");
  request.patches = {at("bad.patch")};
  failure_of(first);  // Nor after a build that never got as far as cleaning.
  request.patches.clear();
  const model::BuildResult healed = outcome_of(first);
  EXPECT_TRUE(last.clean);
  EXPECT_EQ(text_of(healed, "seen"), "x");
}

TEST_F(CommandBuild, AFailureHoldsTheLinesThatTell) {
  const auto failure = failure_with(
      R"(seq 500; printf 'a.c:1: \033[31merror: no x\n    1 | puts("a: out of memory");\n' >&2
         seq 600 700; exit 2)");
  EXPECT_EQ(failure.reason, "the build command exited with 2\na.c:1: error: no x");
  EXPECT_THAT(log(), HasSubstr("499\n500\n"));
  EXPECT_THAT(outcome_with("exit 125", model::Outcome::Skipped).reason, HasSubstr("125"));
}

TEST_F(CommandBuild, ATimeoutIsAFailure) {
  request.build.timeout = std::chrono::milliseconds(100);
  EXPECT_THAT(failure_with("sleep 100").reason, HasSubstr("build.timeout"));
}

TEST_F(CommandBuild, AFullDiskIsNeverTheCommitsFault) {
  const auto fault = fault_with("cat value > /dev/full || exit 125");
  EXPECT_THAT(fault.reason, HasSubstr("the disk is full"));
  EXPECT_FALSE(fault.if_repeated);
}

TEST_F(CommandBuild, AKillOrALostMountIsTheHostsFaultUntilItRepeats) {
  for (const char* command :
       {"kill -9 $$", "sh -c 'kill -9 $$' || exit 1", R"(rm -r "$CULPRIT_WORK"; exit 1)",
        "echo gcc: fatal error: Killed signal terminated program cc1; exit 1",
        "echo 'make: *** [Makefile:2: a] Killed'; exit 2", "echo a: Stale file handle; exit 1"}) {
    EXPECT_EQ(fault_with(command).if_repeated, model::Outcome::Build);
  }
  vm::remove_tree(repo.path());
  EXPECT_THAT(fault_with("true").reason, HasSubstr("has gone"));
}

TEST_F(CommandBuild, TheLogIsBounded) {
  outcome_with("yes | head -c 20000000; echo the end");
  EXPECT_LT(log().size(), 5'000'000);
  EXPECT_THAT(log(), ::testing::EndsWith("the end\n"));
}

TEST_F(CommandBuild, RevertsAndReportsAConflict) {
  request.build.command = R"(cp value "$CULPRIT_OUT")";
  request.revert = {model::CommitId::from_hex(second)};
  EXPECT_EQ(text_of(outcome_of(second), "value"), "1\n");
  EXPECT_THAT(failure_of(repo.commit("Third", {{"value", "3\n"}})).reason,
              HasSubstr("conflicts in value"));
}

TEST_F(CommandBuild, FactsHoldContentsAndNoPathsOrLimits) {
  vm::write_file(at("one.patch"), "text");
  vm::write_file(at("other.patch"), "text");
  vm::write_file(at("version"), "cc 1");
  request.build = {.toolchain = "cat version", .patches = {at("one.patch")}};
  const model::Facts before = facts();
  EXPECT_EQ(before.at("toolchain"), "cc 1");
  request.build.patches = {at("other.patch")};
  request.build.jobs = 7;
  request.build.timeout = std::chrono::seconds(1);
  EXPECT_EQ(facts(), before);
  vm::write_file(at("other.patch"), "changed");
  EXPECT_NE(facts(), before);
}

TEST_F(CommandBuild, WithoutAToolchainTheUsualCompilerIsAFactIfThereIsOne) {
  vm::write_file(at("bin/cc"), "#!/bin/sh\necho cc 13\n", 0777);
  request.build.env["CC"] = at("bin/cc");
  EXPECT_EQ(facts().at("compiler"), "cc 13");
  request.build.env["CC"] = at("bin/none");
  EXPECT_FALSE(facts().contains("compiler"));
}

TEST_F(CommandBuild, AMissingToolOfARangeIsFoundAtTheStart) {
  request.settings.build = {.command = "true", .ranges = {{.compiler = "no-such-gcc"}}};
  EXPECT_THAT([&] { check_tools(request.settings); },
              ThrowsMessage<model::InputError>(HasSubstr("no-such-gcc")));
}

TEST_F(CommandBuild, AFailureShowsWhatCameBeforeMakeGaveUp) {
  const auto failure = failure_with(
      R"(echo 'test.c:1: fatal error: util.h: No such file'; seq 200; echo Invalid EPOCH >&2
         echo '*** [vers.c] Error code 1'; seq 300 400; exit 2)");
  EXPECT_THAT(failure.reason, ::testing::EndsWith("200\nInvalid EPOCH\n*** [vers.c] Error code 1"));
  EXPECT_THAT(failure.reason, Not(HasSubstr("util.h")));
}

TEST_F(CommandBuild, AMakefileThatBsdMakeCannotReadIsQuotedFirst) {
  const auto failure = failure_with(
      R"(seq 20; echo 'bmake[1]: "Makefile" line 3: warning: duplicate script'
         echo 'bmake[1]: "Makefile" line 31: Invalid line type'; seq 20; exit 2)");
  EXPECT_THAT(failure.reason,
              ::testing::EndsWith("with 2\nbmake[1]: \"Makefile\" line 31: Invalid line type"));
}

TEST_F(CommandBuild, AUsualFailureComesWithItsCure) {
  EXPECT_THAT(failure_with("no-such-tool").reason,
              HasSubstr("\nCure: the program no-such-tool is missing"));
  EXPECT_THAT(failure_with("echo 'int x;' | tee a.c > b.c; cc -shared a.c b.c").reason,
              HasSubstr("may need -fcommon"));
}

TEST_F(CommandBuild, AWrappersTextIsAFact) {
  request.build.compiler = at("wrapper").string() + " -O2";
  vm::write_file(at("wrapper"), "#!/bin/sh\nexec cc \"$@\"\n", 0777);
  const model::Facts before = facts();
  vm::write_file(at("wrapper"), "#!/bin/sh\nexec cc -fno-inline \"$@\"\n", 0777);
  EXPECT_EQ(facts().at("compiler"), before.at("compiler"));
  EXPECT_NE(facts(), before);
}

TEST_F(CommandBuild, AFailureThatACacheCouldCauseIsTriedWithoutIt) {
  request.build.command = "ccache gcc -c -x c /dev/null; test \"$CCACHE_DISABLE\"";
  request.build.env["CCACHE_DIR"] = at("ccache");
  outcome_of(first);
  EXPECT_FALSE(last.cached);
}

}  // namespace
}  // namespace culprit::build
