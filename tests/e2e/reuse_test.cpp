// No verdict rests on a cache or a reused tree.
#include <fmt/format.h>

#include "project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Reuse : public Project {
 protected:
  static std::string program(const std::string& top, const std::string& cost, int idle) {
    return fmt::format(
        "{}\nint idle = {}, printf(const char *, ...);\n"
        "int main(void) {{ printf(\"value %d\\n\", {}); return 0; }}\n",
        top, idle, cost);
  }

  /// The step is at 3, where `file` changes. Only at 6 does the source that reads it change too.
  void make_kernel(const std::string& top, const std::string& cost, Files first, const Files& step,
                   std::size_t last = 7) {
    first["main.c"] = program(top, cost, 1);
    first["Makefile"] =
        "defconfig olddefconfig:\n\ttouch .config\nprepare:\n"
        "main.o: main.c\n\t$(CC) -Iinclude -Iinclude/uapi -Wp,-MMD,.main.o.d -c -o $@ main.c\n"
        "\techo 'deps_$@ :=' | cat - .main.o.d > .main.o.cmd\n"
        "bzImage: main.o\n\tmkdir -p arch/x86/boot && gcc -no-pie -o arch/x86/boot/bzImage main.o\n"
        "\tnm main.o > System.map\n";
    make_history(
        last,
        {{0, first}, {3, step}, {last - 1, {{"main.c", program(top, cost, last > 5 ? 2 : 1)}}}});
    config.build_command = "";
    config.build = "system = \"linux\"\nmake_variables = { ARCH = \"x86_64\" }";
    config.workload_command = "\"$CULPRIT_OUT/kernel\"";
  }

  void hide_a_header(std::size_t last = 7) {
    make_kernel("#include <cost.h>", "COST", {{"include/uapi/cost.h", "#define COST 100\n"}},
                {{"include/cost.h", "#define COST 120\n"}}, last);
  }

  void have_the_assembler_read(const std::string& directive, const std::string& before,
                               const std::string& after) {
    make_kernel(
        fmt::format(R"(__asm__(".data; cost: {} \"data\"\n.text"); extern char cost;)", directive),
        "cost", {{"data", before}}, {{"data", after}});
  }

  /// Its Makefile forgets that the copy depends on the costs.
  void make_forgetful_history(const Files& step) {
    make_history(
        3, {{0, {{"Makefile", "copy: main\n\tcat cost* > copy\n"}, {"main", "1"}}}, {3, step}});
    config.build_command = R"(make -s && cp copy "$CULPRIT_OUT/cost" && cp notes "$CULPRIT_OUT")";
    config.build = "incremental = true";
  }

  std::int64_t fresh_builds() const {
    return sql("SELECT count(*) FROM builds WHERE clean AND NOT cached");
  }
};

TEST_F(Reuse, ANewHeaderThatHidesAnOldOneIsNamed) {
  hide_a_header();
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[3]));
  EXPECT_THAT(found.at("notes").dump(), HasSubstr("without caches"));
}

TEST_F(Reuse, TheEndsShowAChangeThatNoCacheOrMakeWouldSee) {
  hide_a_header(5);
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Reuse, OneWrongBuildDoesNotCostABuildOfEveryCommit) {
  hide_a_header(200);
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
  EXPECT_LT(fresh_builds(), 30);
}

TEST_F(Reuse, AFileThatTheAssemblerIncludesIsNamed) {
  have_the_assembler_read(".include", ".byte 100\n", ".byte 120\n");
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Reuse, TheUsersCcacheConfDoesNotMatter) {
  have_the_assembler_read(".incbin", "d", "x");
  vm::write_file(home() / "ccache/ccache.conf", "depend_mode = true\n");
  exported["CCACHE_DIR"] = home() / "ccache";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Reuse, TheUsersOwnCcacheServesOnlyProbes) {
  hide_a_header(20);
  config.build = "";
  config.build_command =
      "CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime ccache gcc -Iinclude -Iinclude/uapi "
      "-c main.c && gcc main.o -o \"$CULPRIT_OUT/kernel\"";
  exported["CCACHE_DIR"] = home() / "ccache";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
  EXPECT_GT(sql("SELECT count(*) FROM builds WHERE cached"), 0);
}

TEST_F(Reuse, AnEndThatWasOnceAProbeIsBuiltAgain) {
  hide_a_header();
  ASSERT_EQ(culprit({"run", "old..new", "--max-runs", "8"}).exit.code, 3);
  ASSERT_GT(sql("SELECT count(*) FROM builds WHERE NOT clean"), 0);
  for (const std::size_t end : {3, 4}) {
    ASSERT_TRUE(culprit({"run", "old.." + commits[end]}).exit.ok());
    EXPECT_THAT(culprits_in(report()), ElementsAre(commits[3]));
  }
}

TEST_F(Reuse, ARoundTripSparesASoundBuildAllFreshOnesButTheEnds) {
  make_history(40,
               {{0, {{"Makefile", "copy: cost\n\tcp cost copy\n"}}}, {17, {{"cost", "120\n"}}}});
  config.build_command = "make -s && cp copy \"$CULPRIT_OUT/cost\"";
  config.build = "incremental = true";
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[17]));
  EXPECT_EQ(found.at("builds_repeat"), true);
  EXPECT_EQ(fresh_builds(), 2);
}

TEST_F(Reuse, VerifyBelievesNoStaleBuild) {
  make_forgetful_history({{"cost", "120\n"}});
  ASSERT_THAT(culprits_in(search()), ElementsAre(commits[3]));
  ASSERT_TRUE(culprit({"verify", "1"}).exit.ok());
  EXPECT_NEAR(report()["steps"][0]["verifications"][0]["recovered"].get<double>(), 1, 0.01);
}

TEST_F(Reuse, NarrowDoesNotBlameTheHunkThatOnlyWakesMake) {
  make_forgetful_history({{"cost", "120\n"}, {"main", "2"}});
  ASSERT_THAT(culprits_in(search()), ElementsAre(commits[3]));
  const vm::Output narrowed = culprit({"narrow", "1"});
  ASSERT_TRUE(narrowed.exit.ok()) << narrowed.err;
  EXPECT_THAT(narrowed.out, HasSubstr("+120"));
  EXPECT_THAT(narrowed.out, ::testing::Not(HasSubstr("+2\n")));
}

TEST_F(Reuse, BuildsThatDoNotRepeatAreToldByTheirFiles) {
  make_history(1, {{1, {{"cost", "120\n"}}}});
  config.build_command += " && date +%N > \"$CULPRIT_OUT/stamp\"";
  EXPECT_EQ(search().at("differing_files"), nlohmann::json{"stamp"});
  EXPECT_THAT(culprit({"report"}).out, HasSubstr("stamp"));
}

}  // namespace
}  // namespace culprit::e2e
