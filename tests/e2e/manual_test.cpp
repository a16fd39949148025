#include <boost/algorithm/string.hpp>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Manual : public Project {
 protected:
  /// What bash offers for the last of the words.
  std::string bash_offers(const std::string& words) const {
    const std::string script = culprit({"completion", "bash"}).out +
                               "compopt() { echo \"$2\"; }\nCOMP_WORDS=(culprit " + words +
                               ")\nCOMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n_culprit\n"
                               "echo \"${COMPREPLY[*]}\"";
    const vm::Output output = vm::run({.arguments = {"bash"}}, {.input = script});
    return boost::trim_copy(output.out + output.err);
  }
};

TEST_F(Manual, BashCompletesCommandsOptionsAndValues) {
  EXPECT_EQ(bash_offers("expl"), "explain");
  EXPECT_EQ(bash_offers("wor"), "");
  EXPECT_EQ(bash_offers("--config run veri"), "verify");
  EXPECT_EQ(bash_offers("verify --pa"), "--patch");
  EXPECT_EQ(bash_offers("report --pa"), "");
  EXPECT_EQ(bash_offers("report -v --ver"), "--verbose");
  EXPECT_EQ(bash_offers("report --format j"), "json junit");
  EXPECT_EQ(bash_offers("report --format = h"), "html");
  EXPECT_EQ(bash_offers("report -o ''"), "default");
  EXPECT_EQ(bash_offers("completion ''"), "bash zsh");
}

TEST_F(Manual, ZshCompletesInARealTerminal) {
  if (!vm::find_program("zsh")) {
    GTEST_SKIP() << "zsh is not installed";
  }
  vm::write_file(home() / "functions/_culprit", culprit({"completion", "zsh"}).out);
  const std::string script = R"script(
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell 'fpath=($PWD/functions $fpath); autoload -U compinit; compinit -u -D'
    zpty -w shell 'culprit() { print "<$*>" }; print REA""DY'
    zpty -r shell seen '*READY*'
    zpty -w shell $'culprit repo\t--form\thtm\t--verb\t; print DO""NE'
    zpty -r shell seen '*DONE*'
    print -r -- $seen)script";
  const vm::Output output = vm::run({.arguments = {"zsh", "-f", "-c", script}, .folder = home()},
                                    {.timeout = std::chrono::minutes(2)});
  EXPECT_THAT(output.out, HasSubstr("<report --format=html --verbose>")) << output.err;
}

TEST_F(Manual, TheManPageIsSoundAndHasEveryVisibleCommand) {
  const std::string page = culprit({"manual"}).out;
  Words commands;
  boost::split(commands, bash_offers("''"), boost::is_space());
  EXPECT_GT(commands.size(), 8U);
  for (const std::string& name : commands) {
    EXPECT_THAT(page, HasSubstr("\n.SS culprit " + name));
  }
  EXPECT_THAT(page, HasSubstr(R"(\fB\-\-patch\fR \fIFILE\fR)"));
  EXPECT_THAT(page, Not(HasSubstr("culprit worker")));
  if (!vm::find_program("groff")) {
    GTEST_SKIP() << "groff is not installed";
  }
  EXPECT_EQ(vm::run({.arguments = {"groff", "-man", "-Tutf8", "-ww", "-z"}}, {.input = page}).err,
            "");
}

}  // namespace
}  // namespace culprit::e2e
