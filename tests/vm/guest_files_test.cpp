#include <gmock/gmock.h>

#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/image/archives.h"
#include "vm/image/userland.h"
#include "vm/session/bundle.h"

namespace culprit::vm {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

class GuestFiles : public ::testing::Test {
 protected:
  std::string sh(const std::string& script) const {
    Command command = shell(script);
    command.folder = folder;
    const Output output = run(command);
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return output.out;
  }

  TemporaryFolder temporary;
  std::filesystem::path folder = temporary.path();
};

TEST_F(GuestFiles, ArriveAsTheyWereWithTheLabelFirst) {
  sh("mkdir -p in/empty && echo hello >'in/caf\351' && echo : >in/tool && chmod 700 in/tool && "
     "ln -s tool in/link");
  write_tar(tree_of({{folder / "in", "src"}, {folder / "in/tool", "/../bin/"}}, "/job"),
            folder / "files.tar", "/label");
  EXPECT_EQ(read_file(folder / "files.tar", 5), "label");
  EXPECT_EQ(sh("mkdir out && cd out && tar xf ../files.tar && test -x bin/tool && cd job/work/src "
               "&& test -d empty && cat caf* && readlink link"),
            "hello\ntool\n");
}

TEST_F(GuestFiles, EqualContentsGiveEqualArchives) {
  sh("mkdir a b && echo same >a/file && echo same >b/file && touch -d 2001-01-01 b/file");
  write_initramfs(tree_of({{folder / "a", "src"}}), folder / "a.cpio");
  write_initramfs(tree_of({{folder / "b", "src"}}), folder / "b.cpio");
  EXPECT_TRUE(read_file(folder / "a.cpio") == read_file(folder / "b.cpio"));
}

TEST_F(GuestFiles, AnEditThatKeepsSizeAndDateChangesTheFingerprint) {
  sh("echo one >file && touch -d 2001-01-01 file && sleep 0.05");
  const std::string before = tree_of({{folder / "file", "file"}}).fingerprint();
  sh("echo two >file && touch -d 2001-01-01 file");
  EXPECT_NE(tree_of({{folder / "file", "file"}}).fingerprint(), before);
}

TEST_F(GuestFiles, AFullDiskIsAnError) {
  FileTree tree;
  tree.add_text("/file", "text");
  EXPECT_THAT([&] { write_tar(tree, "/dev/full"); },
              ::testing::ThrowsMessage<std::system_error>(HasSubstr("No space left")));
}

TEST_F(GuestFiles, AnArchiveThatIsCutShortOrTooLargeIsNotRead) {
  FileTree tree;
  tree.add_text("/out", std::string(5000, 'x'));
  write_tar(tree, folder / "results.tar");
  const std::string bytes = read_file(folder / "results.tar");
  EXPECT_THAT(read_tar(bytes, 5000), ElementsAre(Key("out")));
  EXPECT_THAT(read_tar(bytes, 4999), ElementsAre());
  EXPECT_THAT(read_tar(bytes.substr(0, 3000), 5000), ElementsAre());
}

TEST_F(GuestFiles, AScriptBringsItsInterpreterAndItsLibraries) {
  write_file(folder / "tool", "#!/usr/bin/env bash\n", 0755);
  FileTree tree;
  add_programs(tree, {folder / "tool"});
  add_libraries(tree, tree);
  for (const char* name : {"usr/local/bin/tool", "bin/bash", "/libc.so", "/ld-", "/libgcc_s.so"}) {
    EXPECT_THAT(tree.entries(), Contains(Key(HasSubstr(name))));
  }
  EXPECT_THROW(add_programs(tree, {"no-such-program"}), SetupError);
}

TEST(Userland, HasTheLoaderAtThePathThatProgramsAskFor) {
  EXPECT_THAT(libraries_listed_in("/bin/a:\n\tlinux-vdso.so.1 (0x1)\n\tlibx.so => not found\n"
                                  "\tlibc.so.6 => /usr/a b/libc.so.6 (0x2)\n\t/lib/ld.so (0x3)\n"
                                  "\t/lib64/ld.so.2 => /usr/lib64/ld.so.2 (0x4)\n"),
              ::testing::UnorderedElementsAre("/usr/a b/libc.so.6", "/lib/ld.so", "/lib64/ld.so.2",
                                              "/usr/lib64/ld.so.2"));
}

}  // namespace
}  // namespace culprit::vm
