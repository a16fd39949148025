#include "build/linux/object_store.h"

#include <gtest/gtest.h>

#include "vm/host/files.h"

namespace culprit::build {
namespace {

class KeptObjects : public ::testing::Test {
 protected:
  KeptObjects() {
    write("mm/a.c", "#include <a.h>");
    write("include/a.h", "1");
    write("mm/a.o", "code");
    write("mm/.a.o.cmd",
          "cmd_mm/a.o := cc -c -o mm/a.o mm/a.c\ndeps_mm/a.o := \\\n  include/a.h \\\n"
          "    $(wildcard include/config/A) \\\n");
  }

  void write(const std::string& path, const std::string& text) const {
    vm::write_file(tree / path, text);
  }
  ObjectStore store() const { return {folder.path() / "objects", tree, tools, files}; }
  void keep() const { store().keep(std::filesystem::file_time_type::min()); }

  bool survives_cleaning() const {
    std::filesystem::remove(tree / "mm/a.o");
    std::filesystem::remove(tree / "mm/.a.o.cmd");
    return !store().empty() && (store().restore(), std::filesystem::exists(tree / "mm/a.o"));
  }

  vm::TemporaryFolder folder;
  std::filesystem::path tree = folder.path() / "tree";
  std::string tools = "gcc";
  std::vector<history::TrackedFile> files{{.path = "include/a.h"}, {.path = "mm/a.c"}};
};

TEST_F(KeptObjects, ComeBackWithTheirRecordWhileTheirInputsAreTheSame) {
  keep();
  write("include/a.h", "1");
  write("include/unread.h", "2");
  ASSERT_TRUE(survives_cleaning());
  EXPECT_EQ(vm::read_file(tree / "mm/a.o"), "code");
  EXPECT_TRUE(std::filesystem::exists(tree / "mm/.a.o.cmd"));
}

TEST_F(KeptObjects, AreNotTrustedAfterAnInputChangedBehindItsTime) {
  keep();
  for (const char* input : {"include/a.h", "mm/a.c", "mm/Makefile", "Kbuild"}) {
    const bool existed = std::filesystem::exists(tree / input);
    const std::string text = existed ? vm::read_file(tree / input) : "";
    write(input, text + "x");
    std::filesystem::last_write_time(
        tree / input, std::filesystem::last_write_time(tree / "include") - std::chrono::hours(1));
    EXPECT_FALSE(survives_cleaning()) << input;
    existed ? write(input, text) : vm::remove_tree(tree / input);
    EXPECT_TRUE(survives_cleaning()) << input;
  }
}

TEST_F(KeptObjects, AreNotTrustedWithOtherToolsOrAHeaderThatMayHideTheirs) {
  keep();
  tools = "clang";
  EXPECT_FALSE(survives_cleaning());
  tools = "gcc";
  files.push_back({.path = "arch/x86/include/a.h"});
  EXPECT_FALSE(survives_cleaning());
}

TEST_F(KeptObjects, AreNotTrustedOnceDamaged) {
  keep();
  write("mm/a.o", "co");
  EXPECT_FALSE(survives_cleaning());
}

TEST_F(KeptObjects, NeverIncludeOneThatMakeLeftAsItWas) {
  store().keep(std::filesystem::file_time_type::max());
  EXPECT_FALSE(survives_cleaning());
}

TEST_F(KeptObjects, NeverIncludeOneThatEmbedsAFile) {
  write("mm/a.c", R"(asm(".incbin \"data\"");)");
  keep();
  EXPECT_FALSE(survives_cleaning());
}

}  // namespace
}  // namespace culprit::build
