#include "history/inert.h"

#include "fixture.h"

namespace culprit::history {
namespace {

class Inert : public HistoryTest {
 protected:
  /// Which of `files` matter, each being changed by a commit of its own after all of `existing`.
  std::vector<std::string> that_matter(const Relevance& relevance,
                                       const std::vector<std::string>& files,
                                       const std::vector<std::string>& existing = {}) {
    std::vector<std::map<std::string, std::string>> changes(1);
    for (const std::string& file : existing) {
      changes[0][file] = "old";
    }
    for (const std::string& file : files) {
      changes.push_back({{file, "new"}});
    }
    std::vector<model::CommitId> line;
    for (const std::string& hash : repo.commit_each(changes)) {
      line.push_back(id(hash));
    }
    const std::vector<bool> inert = inert_positions(open(), line, relevance);
    std::vector<std::string> matter;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (inert.empty() || !inert[i + 1]) {
        matter.push_back(files[i]);
      }
    }
    return matter;
  }
};

TEST_F(Inert, GlobsReadAsInGitignore) {
  EXPECT_THAT(that_matter({.paths = {"sys/", "./lib/*.[ch]", "usr/**/main.c"},
                           .ignore = {"*.md", "/sys/arch/vax"}},
                          {"sys/kern/a.c", "sys/READ.md", "sys/arch/vax/a.c", "system/a.c",
                           "lib/a.h", "lib/deep/a.c", "lib/a_c", "usr/main.c", "usr/a/b/main.c"}),
              ElementsAre("sys/kern/a.c", "lib/a.h", "usr/main.c", "usr/a/b/main.c"));
}

TEST_F(Inert, InFoldersThatAreReadOnlyUnreadSourcesAndProseAreRuledOut) {
  const std::vector<std::string> existing{"mm/a.c",     "fs/b.c",       "fs/Makefile",
                                          "fs/Kconfig", "scripts/x.sh", "MAINTAINERS"};
  std::vector<std::string> changed = existing;
  changed.insert(changed.end(), {"include/new.h", "Documentation/new.rst"});
  EXPECT_THAT(that_matter({.inputs = {"mm/a.c", "fs/proc/a.c", "include/a.h"}}, changed, existing),
              ElementsAre("mm/a.c", "fs/Makefile", "fs/Kconfig", "scripts/x.sh", "include/new.h"));
}

TEST_F(Inert, NothingMattersInAFolderThatNoBuildReadsFrom) {
  EXPECT_THAT(that_matter({.inputs = {"drivers/base/a.c", "arch/x86/a.c"}},
                          {"drivers/net/Kconfig", "drivers/net/new.c", "drivers/Makefile",
                           "Makefile", "arch/arm/configs/defconfig", "arch/x86/configs/defconfig"}),
              ElementsAre("drivers/Makefile", "Makefile", "arch/x86/configs/defconfig"));
}

TEST_F(Inert, WithoutRulesEverythingMatters) {
  EXPECT_THAT(that_matter({}, {"a"}), ElementsAre("a"));
}

TEST_F(Inert, AMalformedGlobIsNamed) {
  EXPECT_THAT([&] { that_matter({.ignore = {"[z-a]"}}, {"a"}); }, refuses("source.ignore"));
}

}  // namespace
}  // namespace culprit::history
