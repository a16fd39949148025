#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using WhatRuns = Project;

TEST_F(WhatRuns, IsTheCommitsOwnLibraryWithTheCommandThatInitWrites) {
  const Files project{
      {"CMakeLists.txt",
       "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(cost SHARED cost.c)\n"
       "add_executable(bench main.c)\ntarget_link_libraries(bench cost)\n"},
      {"main.c",
       "#include <stdio.h>\nint cost(void);\nint main(void) { printf(\"value %d\\n\", cost()); "
       "}\n"},
      {"cost.c", "int cost(void) { return 100; }\n"}};
  make_history(1, {{0, project}, {1, {{"cost.c", "int cost(void) { return 130; }\n"}}}});
  ASSERT_TRUE(culprit({"init", "repo", "--config", "new.toml"}).exit.ok());
  const std::string written = vm::read_file(home() / "new.toml");
  const std::size_t start = written.find("cmake -B");
  config.build_command = written.substr(start, written.find('\'', start) - start);
  config.workload_command = R"("$CULPRIT_OUT/bench")";
  EXPECT_EQ(culprits_in(search()), Words{commits[1]});
}

TEST_F(WhatRuns, IsSearchedPastASubmoduleWhoseAddressIsGone) {
  make_history(0, {{0, {{".gitmodules", "[submodule \"site\"]\npath = site\nurl = ../gone\n"}}}});
  repo.git({"update-index", "--add", "--cacheinfo", "160000," + std::string(40, '1') + ",site"});
  repo.git({"commit", "-m", "Add the site"});
  repo.git({"tag", "-f", "old"});
  repo.git({"rm", "-q", "--cached", "site"});
  repo.commit("Drop the site", {{".gitmodules", ""}});
  repo.commit("Go on", {{"note", ""}});
  const std::string slow = repo.commit("Slow down", {{"cost-more", "30\n"}});
  repo.git({"tag", "-f", "new"});
  EXPECT_EQ(culprits_in(search()), Words{slow});
}

TEST_F(WhatRuns, IsRefusedIfAScriptOfItsNamesTheCheckout) {
  make_history(4, {{2, {{"cost-more", "30\n"}}}});
  config.build_command = R"(echo "cat \"$PWD\"/cost*" > "$CULPRIT_OUT/wrapper")";
  config.workload_command =
      R"(sh "$CULPRIT_OUT/wrapper" | awk '{ sum += $1 } END { print "value", sum + 0 }')";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "that path is in wrapper"));
  EXPECT_EQ(sql("select count(*) from measurements"), 0);
}

}  // namespace
}  // namespace culprit::e2e
