#include <gmock/gmock.h>

#include "report/render.h"
#include "samples.h"

namespace culprit::report {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

class Mail : public ::testing::Test {
 protected:
  Mail() { report.steps.resize(1); }

  std::string text() const { return render(report, Format::Mail); }
  std::string headers() const { return text().substr(0, text().find("\n\n") + 1); }
  model::Step& step() { return report.steps.front(); }
  model::Commit& commit() { return report.commits.at(step().span.after); }

  model::Report report = testing::finished_report();
};

TEST_F(Mail, FollowsTheKernelsRulesForLinuxAlone) {
  step().lists = {"linux-mm@kvack.org"};
  step().releases = {"v4.16-rc1", "v4.16"};
  EXPECT_THAT(
      headers(),
      AllOf(StartsWith("Subject: [REGRESSION] sys +38.0% since " + step().span.after.brief()),
            HasSubstr("linux-mm@kvack.org"), HasSubstr("regressions@lists.linux.dev")));
  EXPECT_THAT(text(),
              AllOf(HasSubstr("first in v4.16-rc1, then in v4.16"),
                    EndsWith("\n\n#regzbot introduced: " + step().span.after.brief() + "\n")));
  report.setup.system = "freebsd";
  EXPECT_THAT(text(), Not(ContainsRegex("REGRESSION|regzbot|regressions@")));
}

TEST_F(Mail, GoesToTheAuthorAndEachSignOffOnce) {
  commit().author = "Zoë, B.";
  commit().email = "zoe@example.org";
  commit().body =
      "Signed-off-by: Zoe <ZOE@example.org>\nsigned-off-by: Kim <kim@example.org>\r\nReported-by: "
      "Al <al@example.org>";
  report.setup.system = "command";
  EXPECT_THAT(headers(), HasSubstr("\nTo: =?UTF-8?q?Zo=C3=AB=2C=20B=2E?= <zoe@example.org>\nCc: "
                                   "Kim <kim@example.org>\nMIME"));
}

TEST_F(Mail, CommitTextAddsNoHeaderAndNoRecipient) {
  commit().subject = commit().author =
      "a\r\nBcc: all@example.org =?UTF-8?q?=0A?=\n\n" + testing::hostile_text;
  commit().email = "a@example.org, all@example.org";
  commit().body =
      "Signed-off-by: all@example.org, Kim <kim@example.org>\nCc: all@example.org\n#regzbot "
      "invalid: no";
  EXPECT_THAT(headers(),
              MatchesRegex("((Subject:|Cc:|MIME-Version:|Content-[A-Za-z-]+:| )[ -~]{1,85}\n)+"));
  EXPECT_THAT(headers(), Not(HasSubstr("all@")));
  EXPECT_THAT(text(), Not(ContainsRegex("\n(Cc: all|Bcc|Signed-off-by|#regzbot invalid)")));
}

TEST_F(Mail, NobodyIsAddressedForAStepThatIsClosedOrNotOneCommit) {
  step().kind = model::Step::Kind::Range;
  EXPECT_THAT(headers(), Not(HasSubstr("To:")));
  step().kind = model::Step::Kind::Commit;
  step().span.closed = "Reverted by 0123456789ab";
  EXPECT_THAT(text(), Not(ContainsRegex("To:|Fixes:|REGRESSION")));
}

}  // namespace
}  // namespace culprit::report
