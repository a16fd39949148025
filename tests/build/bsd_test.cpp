#include "fixture.h"

namespace culprit::build {
namespace {

using ::testing::AllOf;

class BsdBuild : public BuildTest {
 protected:
  BsdBuild() {
    add_stand_in("build.sh", "build.sh");
    add_stand_in("make_py.sh", "tools/build/make.py");
    add_stand_in("image_tool.sh", "image_tool.sh");
    first =
        repo.commit("Import", {{"sys/kern/main.c", "1"}, {"external/gpl3/gcc/version", "gcc5 "}});
  }

  std::string kernel_after(const std::string& file, const std::string& text) {
    return text_of(outcome_of(repo.commit("Change", {{file, text}})), "kernel");
  }

  std::string first;
};

class NetBsdBuild : public BsdBuild {
 protected:
  NetBsdBuild() {
    request.build.system = vm::Os::NetBsd;
    request.settings.machine.os = vm::Os::NetBsd;
  }
};

TEST_F(NetBsdBuild, ReusesTheToolchainWhileItIsValid) {
  using ::testing::StartsWith;
  EXPECT_EQ(text_of(outcome_of(first), "kernel"), "gcc5 oinclude \"arch/amd64/conf/GENERIC\"\n1");
  EXPECT_THAT(kernel_after("sys/kern/main.c", "2"), StartsWith("gcc5 ooinclude"));
  request.clean = true;
  EXPECT_THAT(kernel_after("sys/kern/main.c", "3"), StartsWith("gcc5 oinclude"));
  request.clean = false;
  EXPECT_THAT(kernel_after("usr.bin/config/main.c", ""), StartsWith("gcc5 gcc5 ooinclude"));
  EXPECT_THAT(kernel_after("external/gpl3/gcc/version", "gcc6 "), StartsWith("gcc6 oinclude"));
}

TEST_F(NetBsdBuild, KeepsTheCrossCompilerUnlessAVariableConcernsIt) {
  outcome_of(first);
  vm::write_file(request.builder / "work/tooldir/marker", "");
  request.build.make_variables["MKMAN"] = "no";
  outcome_of(first);
  EXPECT_TRUE(std::filesystem::exists(request.builder / "work/tooldir/marker"));
  request.build.make_variables["HAVE_GCC"] = "10";
  outcome_of(first);
  EXPECT_FALSE(std::filesystem::exists(request.builder / "work/tooldir/marker"));
}

TEST_F(NetBsdBuild, GivesOldToolsTheCompilersAndLanguagesThatTheyNeed) {
  request.build.compiler = "gcc";
  const std::string old = repo.commit(
      "Go back",
      {{"external/gpl3/gcc/dist/gcc/BASE-VER", "4.8.4\n"},
       {"build.sh",
        "echo $($HOST_CXX --version | cut -c-3 | sed q) $HOST_CXXFLAGS $HOST_CFLAGS; exit 1"}});
  EXPECT_THAT(failure_of(old).reason, AllOf(HasSubstr("g++ -O -std=gnu++98"), HasSubstr("-fcommon"),
                                            HasSubstr("-fgnu89-inline")));
  EXPECT_THAT(facts().at("host C++ compiler"), HasSubstr("g++"));
}

TEST_F(NetBsdBuild, TakesObjectsFromCcacheInACleanBuild) {
  request.build.env["CCACHE_DIR"] = at("ccache");
  request.build.env["CCACHE_STATSLOG"] = at("statistics");
  request.clean = true;
  const std::string real = repo.commit("Add a source", {{"sys/kern/real.c", "int real;\n"}});
  outcome_of(real);
  EXPECT_THAT(vm::read_file(at("statistics")), Not(HasSubstr("cache_hit")));
  // The tools are installed again, with new dates.
  outcome_of(repo.commit("Change a program", {{"usr.bin/config/main.c", ""}}));
  EXPECT_THAT(vm::read_file(at("statistics")), HasSubstr("cache_hit"));

  std::filesystem::remove(at("statistics"));
  kernel_after("external/gpl3/gcc/version", "gcc6 ");
  EXPECT_THAT(vm::read_file(at("statistics")), Not(HasSubstr("cache_hit")));
}

TEST_F(NetBsdBuild, TakesTheToolsObjectsFromCcacheWhenTheCompilerChanges) {
  request.build.env["CCACHE_DIR"] = at("ccache");
  request.build.env["CCACHE_STATSLOG"] = at("statistics");
  outcome_of(repo.commit("Add a tool", {{"tools/real.c", "int real;\n"}}));
  EXPECT_THAT(vm::read_file(at("statistics")), Not(HasSubstr("cache_hit")));
  kernel_after("external/gpl3/gcc/version", "gcc6 ");
  EXPECT_THAT(vm::read_file(at("statistics")), HasSubstr("cache_hit"));
}

TEST_F(NetBsdBuild, TakesAConfigFileAndFragments) {
  vm::write_file(at("MINE"), "machine amd64\r\n");
  vm::write_file(at("extra"), "no options SVS");
  request.build.base_config = at("MINE");
  request.build.fragments = {at("extra")};
  EXPECT_THAT(text_of(outcome_of(first), "kernel"), HasSubstr("machine amd64\n\nno options SVS\n"));
}

TEST_F(NetBsdBuild, MakesAnImageWithASerialConsole) {
  request.build.scope = config::Scope::Release;
  const model::BuildResult built = outcome_of(first);
  EXPECT_FALSE(std::filesystem::exists(folder_of(built) / "kernel"));
  EXPECT_THAT(text_of(built, "disk.img"),
              AllOf(HasSubstr("console=com0"), HasSubstr("NO\n\nrc_configured=YES"),
                    HasSubstr("/dev/ld0a / ffs"), HasSubstr("\n./netbsd type=file uname=root"),
                    HasSubstr("\n./usr/mdec/boot type=file mode=0444 time=946684800.0\n"),
                    HasSubstr("\n. type=dir"), HasSubstr("\n./dev/console type=char"),
                    HasSubstr("nbdisklabel -M amd64 -R -F"), HasSubstr(" 0 4.2BSD "),
                    Not(HasSubstr(" size="))));
  EXPECT_THAT(last.warnings, ::testing::Contains(HasSubstr("syscalls does not compile")));
  EXPECT_EQ(vm::read_file(request.builder / "work/obj/destdir/etc/rc.conf"), "rc_configured=NO\n");
  outcome_of(first);
  EXPECT_FALSE(last.clean);
  EXPECT_EQ(attempt(repo.commit("Break", {{"image_tool.sh", "#!/bin/sh\nexit 1"}})).outcome,
            model::Outcome::Skipped);
  request.settings.machine.arch = "aarch64";
  EXPECT_THAT([&] { facts(); }, ThrowsMessage<model::InputError>(HasSubstr("x86 only")));
}

class FreeBsdBuild : public BsdBuild {
 protected:
  FreeBsdBuild() {
    vm::write_file(at("llvm/bin/clang"), "#!/bin/sh\necho clang version 19\n", 0777);
    request.build = {.system = vm::Os::FreeBsd, .compiler = at("llvm/bin/clang")};
  }
};

TEST_F(FreeBsdBuild, HasDebuggingOffAndReusesItsTools) {
  EXPECT_THAT(text_of(outcome_of(first), "kernel"),
              AllOf(HasSubstr("include \"GENERIC\"\n"), HasSubstr("nooptions WITNESS\n"),
                    HasSubstr("nooptions INVARIANTS\n"), HasSubstr("nooptions USB_DEBUG\n"),
                    HasSubstr("WITH_MALLOC_PRODUCTION"), HasSubstr("WITHOUT_CLANG=")));
  EXPECT_EQ(facts().at("compiler"), "clang version 19");
  request.clean = true;
  kernel_after("sys/kern/main.c", "2");
  EXPECT_THAT(log(), Not(HasSubstr("kernel-toolchain")));
  kernel_after("usr.sbin/config/main.c", "");
  EXPECT_THAT(log(), HasSubstr("kernel-toolchain"));
}

TEST_F(FreeBsdBuild, MakesAnImageWithASerialConsole) {
  request.build.scope = config::Scope::Release;
  EXPECT_THAT(
      text_of(outcome_of(first), "disk.img"),
      AllOf(HasSubstr("mkimg -y -s gpt"), HasSubstr("console=\"comconsole\""),
            HasSubstr("background_fsck=\"NO\""), HasSubstr("vt100 on secure"),
            Not(HasSubstr("vt100 off")), HasSubstr("./boot/loader.conf type=file uname=root")));
}

TEST_F(FreeBsdBuild, CompilesThePresetsProgramsIntoTheImage) {
  request.build.scope = config::Scope::Release;
  vm::write_file(at("llvm/bin/clang"), R"(#!/bin/sh
    case $1 in --target=x86_64-*-freebsd13.2) shift 3; exec cc "$@" ;; esac; echo clang version 19)");
  const std::string versioned =
      repo.commit("Name it", {{"sys/conf/newvers.sh", "REVISION=\"13.2\"\n"}});
  const std::string place =
      config::parse("workload.preset = 'syscalls'", "/c").workloads[0].precompiled;
  EXPECT_THAT(
      text_of(outcome_of(versioned), "disk.img"),
      AllOf(HasSubstr("." + place + " type=dir"),
            HasSubstr("." + place + "/syscalls type=file uname=root gname=wheel mode=0755")));
}

TEST_F(FreeBsdBuild, BuildsMakefsItselfOnlyWhereNoOptionDoes) {
  request.build.scope = config::Scope::Release;
  outcome_of(first);
  EXPECT_THAT(log(), HasSubstr("/tmp/usr/sbin/makefs "));
  outcome_of(repo.commit("Update", {{"Makefile.inc1", ".if ${MK_DISK_IMAGE_TOOLS_BOOTSTRAP}"}}));
  EXPECT_THAT(log(), AllOf(HasSubstr("/legacy/usr/sbin/makefs "), Not(HasSubstr("XTOOL"))));
}

TEST_F(FreeBsdBuild, RefusesAClangTooOldForTheTreesLibrary) {
  request.build.scope = config::Scope::Release;
  const std::string later = repo.commit("Update", {{"lib/clang/include/clang/Basic/Version.inc",
                                                    "#define\tCLANG_VERSION_MAJOR\t22\n"}});
  EXPECT_THAT([&] { attempt(later); },
              ThrowsMessage<model::InputError>(HasSubstr("install clang-22")));
}

}  // namespace
}  // namespace culprit::build
