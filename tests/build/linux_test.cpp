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
    request.build = {.system = vm::Os::Linux, .base_config = "tinyconfig"};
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
  const model::BuildResult built = outcome_of(first);
  EXPECT_THAT(text_of(built, "kernel"),
              ::testing::StartsWith("Sat Jan  1 00:00:00 UTC 2000 culprit"));
  EXPECT_THAT(text_of(built, "symbols"), HasSubstr("T handle_fault"));
  EXPECT_EQ(text_of(built, "sources"), "handle_fault mm/fault.c\n");
  EXPECT_THAT(built.inputs, ElementsAre("include/mm.h", "mm/fault.c"));
  EXPECT_FALSE(std::filesystem::exists(folder_of(built) / "modules"));
}

TEST_F(LinuxBuild, GivesTheSameArtifactAfterACommentAndInAnotherBuilder) {
  const model::BuildResult built = outcome_of(first);
  const std::string commented = repo.commit("Comment", {{"mm/fault.c", source + "/* x */\n"}});
  const model::BuildResult reused = outcome_of(commented);
  EXPECT_FALSE(last.clean);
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
  EXPECT_THAT(attempt(repo.commit("Drop", {{"Kconfig", "CONFIG_KEPT\nCONFIG_FUTEX\nCONFIG_TTY\n"},
                                           {"init/Kconfig", "config FUTEX\n"},
                                           {"arch/mips/Kconfig", "config TTY\n"}}))
                  .warnings,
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
  const model::BuildResult built = outcome_of(first);
  EXPECT_THAT(text_of(built, "config"), HasSubstr("CONFIG_SYSTEM_TRUSTED_KEYS=\"\""));
  EXPECT_EQ(text_of(built, "modules/kernel/driver.ko"), "module\n");
  EXPECT_FALSE(std::filesystem::is_symlink(folder_of(built) / "modules/build"));
}

TEST_F(LinuxBuild, ReportsTheCompilersError) {
  const auto failure = failure_of(repo.commit("Break", {{"include/mm.h", ""}}));
  EXPECT_THAT(failure.reason, ::testing::ContainsRegex("mm/fault.c:2:.*error:.*PAGES"));
}

TEST_F(LinuxBuild, BuildsElsewhereIfTheFolderHasASpace) {
  request.builder = at("my state/0");
  EXPECT_EQ(text_of(outcome_of(first), "sources"), "handle_fault mm/fault.c\n");
  vm::remove_tree(std::filesystem::read_symlink(request.builder / "elsewhere").parent_path());
}

TEST_F(LinuxBuild, GivesABareConfigItsCpusAndWhatAnImageNeeds) {
  request.settings.machine.cpus = 8;
  request.settings.machine.image = "debian.img";
  request.settings.machine.qemu_machine = "microvm";
  EXPECT_THAT(text_of(outcome_of(first), "config"),
              ::testing::AllOf(HasSubstr("CONFIG_NR_CPUS=8\n"), HasSubstr("CONFIG_CGROUPS=y"),
                               HasSubstr("CONFIG_VIRTIO_MMIO=y")));
  use_fragment("CONFIG_NR_CPUS=64\n");
  EXPECT_THAT(text_of(outcome_of(first), "config"), HasSubstr("CONFIG_NR_CPUS=64\n"));
}

TEST_F(LinuxBuild, KeepsADistributionsConfigRepeatable) {
  vm::write_file(at("distro"), "CONFIG_SECURITY_LOCKDOWN_LSM=y\nCONFIG_KVM_WERROR=y\n");
  request.build.base_config = at("distro");
  EXPECT_THAT(
      text_of(outcome_of(first), "config"),
      ::testing::AllOf(HasSubstr("CONFIG_MODULE_SIG_KEY=\"\""), Not(HasSubstr("WERROR=y"))));
  use_fragment("CONFIG_DEBUG_INFO=y\nCONFIG_DEBUG_INFO_BTF=y\n");
  request.build.make_variables["PAHOLE"] = "no-pahole";
  request.settings.build = request.build;
  EXPECT_THAT([&] { check_tools(request.settings); },
              ThrowsMessage<model::InputError>(HasSubstr("install dwarves")));
}

TEST_F(LinuxBuild, AdaptsToAnOldTree) {
  add_stand_in("old_kbuild.mk", "Makefile");
  const std::string old = repo.commit(
      "Go back",
      {{"scripts/kconfig/Makefile", "oldconfig allnoconfig"},
       {"scripts/tool.c", "int shared; int main(void) { int unused; return 0; }"},
       {"scripts/more.c", "int shared;"},
       {"include/linux/compiler-gcc.h", "#include gcc_header(__GNUC__)\n"},
       {"include/linux/compiler-gcc4.h", ""},
       {"mm/Makefile", ""},
       {"mm/start.c", "void start(void) {}"},
       {"mm/driver.c", "void in_a_module(void) {}"},
       {"mm/fault.c",
        "#include <linux/compiler-gcc.h>\n#if __PIE__ || __STDC_VERSION__\n#error\n#endif\n"}});
  const model::BuildResult newer = outcome_of(first);
  const model::BuildResult built = outcome_of(old);
  EXPECT_EQ(text_of(built, "kernel"), "old kernel\n");
  EXPECT_EQ(text_of(built, "sources"), "start mm/start.c\n");
  EXPECT_THAT(text_of(built, "config"), HasSubstr("CONFIG_EMBEDDED=y"));
  EXPECT_EQ(text_of(outcome_of(first), "config"), text_of(newer, "config"));
  request.clean = true;
  EXPECT_EQ(text_of(outcome_of(old), "config"), text_of(built, "config"));
}

TEST_F(LinuxBuild, BuildsHostToolsWithTheChosenCompilerAsOneWord) {
  vm::write_file(at("my-cc"), "#!/bin/sh\nexec cc -DCHOSEN \"$@\"\n", 0777);
  request.build.compiler = at("my-cc");
  vm::write_file(repo.path() / "Makefile",
                 vm::read_file(repo.path() / "Makefile") +
                     "bzImage: tool\ntool:\n\t'$(HOSTCC)' tool.c -o tool\n");
  outcome_of(repo.commit("Add a tool", {{"tool.c", "int main(void) { return CHOSEN; }"}}));
  EXPECT_TRUE(std::filesystem::exists(request.builder / "tree/tool"));
}

TEST_F(LinuxBuild, LeavesOutWhatOnlyADistributionsOwnBuildCanRepeat) {
  vm::write_file(at("base"), "CONFIG_RANDSTRUCT_FULL=y\nCONFIG_EFI_SBAT_FILE=\"kernel.sbat\"\n");
  request.build.base_config = at("base");
  EXPECT_THAT(text_of(outcome_of(first), "config"),
              ::testing::AllOf(HasSubstr("RANDSTRUCT_NONE=y"), Not(HasSubstr("RANDSTRUCT_FULL=y")),
                               Not(HasSubstr("kernel.sbat"))));
  use_fragment("CONFIG_RANDSTRUCT_FULL=y\n");
  EXPECT_THAT(text_of(outcome_of(first), "config"), HasSubstr("RANDSTRUCT_FULL=y"));
}

TEST_F(LinuxBuild, NamesAStandardForACompilerThatDefaultsToC23) {
  vm::write_file(
      at("gcc-15"),
      "#!/bin/sh\ncase $* in *-std=*) exec gcc \"$@\" ;; esac\nexec gcc -Dbool=_Bool \"$@\"\n",
      0777);
  request.build.compiler = at("gcc-15");
  vm::write_file(repo.path() / "Makefile",
                 vm::read_file(repo.path() / "Makefile") + "# -std=gnu11\n");
  outcome_of(repo.commit("Old C", {{"mm/fault.c", "typedef _Bool bool;\n" + source}}));
  EXPECT_THAT(log(), HasSubstr("gcc-15 -std=gnu11"));
}

TEST_F(LinuxBuild, AFreshBuildTakesNothingFromACache) {
  outcome_of(first);
  request.clean = true;
  outcome_of(first);
  EXPECT_TRUE(last.cached);
  request.uncached = true;
  outcome_of(first);
  EXPECT_FALSE(last.cached);
  EXPECT_THAT(log(), HasSubstr("olddefconfig"));
}

}  // namespace
}  // namespace culprit::build
