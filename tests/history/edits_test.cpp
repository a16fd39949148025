#include "history/edits.h"

#include <gmock/gmock.h>

#include "fixture.h"

namespace culprit::history {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;

class Edits : public HistoryTest {
 protected:
  FileEdit edit(const std::string& before, const std::string& after) {
    repo.commit("Before", {{"a.c", before}});
    const std::string commit = repo.commit("After", {{"a.c", after}});
    return edits_of(open(), model::CommitId::from_hex(commit),
                    [](const std::string&) { return true; })
        .at(0);
  }
};

TEST_F(Edits, NameTheFunctionThatALineLiesInAndTheNamesThatCome) {
  const std::string start =
      "int other(void)\n{\n}\n\nstatic int\nfault(int a,\n      int b)\n{\nagain:\n#ifdef X\n\tif "
      "(a) {\n\t\t";
  const FileEdit found = edit(start + "map(a);\n\t}\n}\n", start + "clear(a);\n\t}\n}\n");
  EXPECT_THAT(found.scopes, Contains("fault"));
  EXPECT_THAT(found.scopes, Not(Contains("other")));
  EXPECT_THAT(found.names, ElementsAre("clear", "map"));
}

TEST_F(Edits, NameAMethodAndItsClass) {
  const std::string start =
      "class buffer {\n public:\n  void other() {}\n  void grow(int size) {\n    ";
  EXPECT_THAT(edit(start + "n = 1;\n  }\n};\n", start + "n = 2;\n  }\n};\n").scopes,
              ElementsAre("buffer", "grow"));
}

TEST_F(Edits, OfCommentsAndIndentationChangeNoCode) {
  EXPECT_FALSE(edit("/*\n * One\n */\nint f() {\n return 1;\n}\n",
                    "/*\n * Two\n */\n// More\nint f() {\n\treturn 1;\n}\n")
                   .changes_code);
}

TEST(Reverts, AreReadFromWhatGitAndPeopleWrite) {
  EXPECT_THAT(reverted_in("This reverts commit 0123456789abcdef.\nReland 89abcdef0123 (\"x\"), but "
                          "revert it later"),
              ElementsAre("0123456789abcdef", "89abcdef0123"));
}

}  // namespace
}  // namespace culprit::history
