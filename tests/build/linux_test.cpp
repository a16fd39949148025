#include "fixture.h"

namespace culprit::build {
namespace {

class LinuxBuild : public BuildTest {
 protected:
  LinuxBuild() {
    add_stand_in("kbuild.mk", "Makefile");
    first = repo.commit("Import", {{"Kconfig", "CONFIG_GONE\n"},
                                   {"include/mm.h", "#define PAGES 1\n"},
                                   {"mm/fault.c", source},
                                   {"fs/unread.c", ""}});
    request.build = {.system = config::System::Linux, .base_config = "tinyconfig"};
    // The stand-in compiles for the host, whatever that is.
    request.build.make_variables["CROSS_COMPILE"] = "";
  }

  void use_fragment(const std::string& text) {
    vm::write_file(at("my.config"), text);
    request.build.fragments = {at("my.config")};
  }

  std::string source = "#include \"../include/mm.h\"\nint handle_fault(void) { return PAGES; }\n";
  std::string first;
};

TEST_F(LinuxBuild, DeliversTheKernelAndWhatItWasMadeOf) {
  const model::Built built = outcome_of(first);
  EXPECT_THAT(text_of(built, "kernel"),
              ::testing::StartsWith("Sat Jan  1 00:00:00 UTC 2000 culprit"));
  EXPECT_THAT(text_of(built, "symbols"), HasSubstr("T handle_fault"));
  EXPECT_EQ(text_of(built, "sources"), "handle_fault mm/fault.c\n");
  EXPECT_THAT(built.inputs, ElementsAre("include/mm.h", "mm/fault.c"));
  EXPECT_FALSE(std::filesystem::exists(folder_of(built) / "modules"));
}

TEST_F(LinuxBuild, GivesTheSameArtifactAfterACommentAndInAnotherBuilder) {
  const model::Built built = outcome_of(first);
  const std::string commented = repo.commit("Comment", {{"mm/fault.c", source + "/* x */\n"}});
  const model::Built reused = outcome_of(commented);
  EXPECT_FALSE(reused.clean);
  EXPECT_EQ(reused.artifact, built.artifact);
  EXPECT_THAT(log(), Not(HasSubstr("olddefconfig")));
  request.builder = at("builders/1");
  EXPECT_EQ(outcome_of(commented).artifact, built.artifact);
}

TEST_F(LinuxBuild, AddsWhatTheGuestNeeds) {
  const std::string plain = text_of(outcome_of(first), "config");
  EXPECT_THAT(plain, ::testing::AllOf(HasSubstr("CONFIG_FROM_TARGET=y"), HasSubstr("CONFIG_TTY=y"),
                                      Not(HasSubstr("CONFIG_INET"))));
  const model::Facts before = facts();
  request.settings.machine.network_card = "e1000e";
  EXPECT_NE(facts(), before);
  EXPECT_THAT(text_of(outcome_of(first), "config"), HasSubstr("CONFIG_E1000E=y"));
  request.settings.machine.kind = config::MachineKind::Command;
  EXPECT_THAT(text_of(outcome_of(first), "config"), HasSubstr("# CONFIG_TTY is not set"));
}

TEST_F(LinuxBuild, WarnsOfOptionsThatACommitDrops) {
  use_fragment("CONFIG_KEPT=y\nCONFIG_TTY=n\n");
  EXPECT_THAT(attempt(first).warnings, ElementsAre(HasSubstr("the guest needs it")));
  use_fragment("CONFIG_KEPT=y\n");
  EXPECT_TRUE(attempt(first).warnings.empty());
  EXPECT_THAT(attempt(repo.commit("Drop", {{"Kconfig", "CONFIG_KEPT\nCONFIG_FUTEX\n"}})).warnings,
              ElementsAre(HasSubstr("asks for CONFIG_KEPT=y"), HasSubstr("needs CONFIG_FUTEX=y")));
}

TEST_F(LinuxBuild, ReadsAFragmentAsPeopleTypeIt) {
  use_fragment("CONFIG_A=y\n# CONFIG_B is not set\n");
  const model::Facts tidy = facts();
  use_fragment(
      "\xEF\xBB\xBF"
      "CONFIG_A = Y  # why\r\n\r\n# A comment.\r\nCONFIG_B=n\r\n");
  EXPECT_EQ(facts(), tidy);
  use_fragment("SMP=y\n");
  EXPECT_THAT([&] { facts(); }, ThrowsMessage<model::InputError>(HasSubstr("sets no option")));
}

TEST_F(LinuxBuild, CarriesADistributionsConfigWithItsModules) {
  vm::write_file(at("distro"), "CONFIG_MODULES=y\nCONFIG_SYSTEM_TRUSTED_KEYS=\"debian/a.pem\"\n");
  request.build.base_config = at("distro");
  const model::Built built = outcome_of(first);
  EXPECT_THAT(text_of(built, "config"), HasSubstr("CONFIG_SYSTEM_TRUSTED_KEYS=\"\""));
  EXPECT_EQ(text_of(built, "modules/kernel/driver.ko"), "module\n");
  EXPECT_FALSE(std::filesystem::is_symlink(folder_of(built) / "modules/build"));
}

TEST_F(LinuxBuild, ReportsTheCompilersError) {
  const auto failure = outcome_of<model::Failure>(repo.commit("Break", {{"include/mm.h", ""}}));
  EXPECT_THAT(failure.reason, ::testing::ContainsRegex("mm/fault.c:2:.*error:.*PAGES"));
}

TEST_F(LinuxBuild, BuildsElsewhereIfTheFolderHasASpace) {
  request.builder = at("my state/0");
  EXPECT_EQ(text_of(outcome_of(first), "sources"), "handle_fault mm/fault.c\n");
  vm::remove_tree(std::filesystem::read_symlink(request.builder / "elsewhere").parent_path());
}

}  // namespace
}  // namespace culprit::build
