#include "config/starter.h"

#include <gmock/gmock.h>

#include <tuple>

#include "config_text.h"

namespace culprit::config {
namespace {

TEST(Starter, IsAValidConfigForEachKindOfTree) {
  for (const auto& [files, system, command] :
       std::vector<std::tuple<std::set<std::string>, std::optional<vm::Os>, std::string>>{
           {{"Kbuild", "Makefile", "init/main.c"}, vm::Os::Linux, ""},
           {{"build.sh", "Makefile", "sys/arch", "sys/kern"}, vm::Os::NetBsd, ""},
           {{"Makefile.inc1", "Makefile", "sys/kern"}, vm::Os::FreeBsd, ""},
           {{"build.sh", "CMakeLists.txt"}, std::nullopt, "cmake "},
           {{"Kbuild", "Makefile"}, std::nullopt, "make "},
           {{}, std::nullopt, "tar "}}) {
    const Settings settings = parsed(starter_for("..", files, "a..b", "trunk").text);
    EXPECT_EQ(settings.build->system, system);
    EXPECT_THAT(settings.build->command, ::testing::StartsWith(command));
    EXPECT_EQ(settings.machine.kind == MachineKind::Host, !system);
    EXPECT_EQ(settings.source.range + " " + settings.source.branch, "a..b trunk");
  }
}

TEST(Starter, KeepsNamesAsText) {
  const Source source = parsed(starter_for("a\"\\'\n[b]", {}, "", "{x}\"").text).source;
  EXPECT_EQ(source.repo, "/project/a\"\\'\n[b]");
  EXPECT_EQ(source.branch, "{x}\"");
  EXPECT_EQ(source.range, "");
}

}  // namespace
}  // namespace culprit::config
