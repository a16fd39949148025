#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"
#include "report/narrative/words.h"
#include "report/render.h"
#include "samples.h"
#include "support/text.h"

namespace culprit::report {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// The text report with every run of white space as one space.
template <typename Findings>
std::string flowed(const Findings& findings) {
  std::istringstream words(render(findings, Format::Text));
  std::string text;
  for (std::string word; words >> word;) {
    text += word + " ";
  }
  return text;
}

TEST(Words, NumbersKeepFourDigitsAtAnySize) {
  EXPECT_EQ(number(0), "0");
  EXPECT_EQ(number(4245.4), "4,245");
  EXPECT_EQ(number(-123456), "-123,456");
  EXPECT_EQ(number(999.99), "1,000");
  EXPECT_EQ(number(0.012345), "0.01235");
  EXPECT_EQ(number(18.3e9), "18.3G");
  EXPECT_EQ(number(2e-7), "2e-07");
}

TEST(Words, HugeChangesBecomeFactors) {
  EXPECT_EQ(change(0.38), "+38.0%");
  EXPECT_EQ(change(999), "1,000x");
  EXPECT_EQ(change(-0.999), "0.001x");
  EXPECT_EQ(change(-1), "-100.0%");
}

TEST(Words, ConfidenceIsNeverRoundedUp) {
  EXPECT_EQ(chance(0.9899), "98.9%");
  EXPECT_EQ(chance(0.99), "99%");
  EXPECT_EQ(chance(1), "over 99.9%");
}

TEST(Words, OnlyWebLinksAreMade) {
  const model::CommitId id;
  EXPECT_EQ(link_to({.commit_url = "https://h/a b)?id={commit}"}, id),
            "https://h/a%20b%29?id=" + id.hex());
  EXPECT_FALSE(link_to({.commit_url = "javascript:go('{commit}')"}, id));
}

TEST(Text, WideCharactersTakeTwoColumns) {
  EXPECT_EQ(columns_of("aé漢"), 4U);
  EXPECT_EQ(shortened("漢字漢字漢字", 8), "漢字...");
}

TEST(Text, AMessageWrappedForGitLeavesNoStrayWords) {
  const std::string full = std::string(60, 'a') + " fits but spills";
  const std::string start = "  " + std::string(60, 'a') + " fits but\n";
  EXPECT_EQ(lay_out({Quote{full + "\nover.\nKept."}}), start + "  spills over.\n  Kept.\n");
  for (const std::string apart : {"- item", "  code();", "Link: there"}) {
    std::string message = full + "\n";
    EXPECT_EQ(lay_out({Quote{message.append(apart)}}),
              fmt::format("{}  spills\n  {}\n", start, apart));
  }
}

TEST(Text, FitsAMailAndIsSafeForATerminal) {
  const auto check = [](const auto& samples) {
    for (const auto& [name, sample] : samples) {
      const std::string text = render(sample, Format::Text);
      EXPECT_EQ(text, support::printable(text)) << name;
      std::istringstream lines(text);
      for (std::string line; std::getline(lines, line);) {
        EXPECT_TRUE(columns_of(line) <= mail_columns || line.starts_with("Fixes: ")) << line;
        EXPECT_FALSE(line.starts_with("Fixes: 0 ") || line.ends_with(' ')) << line;
      }
    }
  };
  check(testing::sample_reports());
  check(testing::sample_comparisons());
}

TEST(Text, GivesTheTotalThenEachCommitOnceLargestFirst) {
  const std::string text = flowed(testing::finished_report());
  EXPECT_THAT(text, StartsWith("v8.0..v9.0: sys +86.1%, 5 regressions and 1 improvement"));
  std::size_t at = 0;
  for (const char* expected :
       {"from 4,245 s to 7,900 s: worse", "1. sys +38.0%, real +15.0%: a regression",
        "+36.3% to +39.7%", "Date: 2017-12-03", "Author: Sample history", "arch/x86/Kconfig",
        "Flush in between.", "takes back 97% of the step", "arch/x86/mm/tlb.c *", "2. sys +12.0%",
        "5. sys -5.2%: an improvement", "one of the 30 commits", "did not build",
        "longest unmeasured stretch is 44 commits", "64 builds and 180 runs"}) {
    at = text.find(expected, at);
    ASSERT_NE(at, std::string::npos) << expected;
  }
}

TEST(Text, TheHeadlineCountsEachMetricByItselfWithShortHashes) {
  model::Report report = testing::finished_report();
  report.range = report.old_end.hex() + ".." + report.new_end.hex();
  EXPECT_EQ(headline(report),
            range_of(report.old_end, report.new_end) +
                ": sys +86.1%, 5 regressions and 1 improvement; real +15.0%, 1 regression");
}

TEST(Text, MetricsThatAreJudgedAlikeShareALineOfTheMethod) {
  model::Report report = testing::finished_report();
  report.metrics[0].noise = 0.03;
  EXPECT_THAT(flowed(report), HasSubstr("real and sys: lower is better, and a step counts from 5%. "
                                        "They vary by 1.2% to 3% between runs"));
}

TEST(Text, ACountedProfileOpensWithOneSentenceAndItsGainsAddUp) {
  model::Report report = testing::finished_report();
  model::Step& step = report.steps.front();
  step.profile = {{"switch_mm",
                   "tlb.c",
                   0.021,
                   0.242,
                   true,
                   0,
                   0.79,
                   {"a", "b", "c", "d", "entry", "[kernel]"}}};
  for (const char* expected :
       {"switch_mm (tlb.c), called from a under b, c and entry, accounts for 79% of the "
        "instructions that the step adds.",
        "the others 97.9% 103.8% +5.9%", "all functions 100.0% 128.0% +28.0%",
        "nr_tlb_local_flush_all 1,200 98,000"}) {
    EXPECT_THAT(flowed(report), HasSubstr(expected));
  }
}

TEST(Text, AProfileThatKnowsNoFileHasNoColumnForThem) {
  model::Report report = testing::finished_report();
  EXPECT_THAT(flowed(report), HasSubstr("Function File Before"));
  report.steps.front().profile = {{"exec_settle", "", 0, 0.25}};
  EXPECT_THAT(flowed(report), HasSubstr("Function Before After Change exec_settle 0.0% 25.0%"));
}

TEST(Text, FixesLinesAreOnlyForSingleLinuxCommitsThatDidHarm) {
  model::Report report = testing::finished_report();
  const std::string text = render(report, Format::Text);
  const auto fixes = [](std::size_t at) {
    return "\nFixes: " + testing::sample_commit(at).brief();
  };
  EXPECT_THAT(text, HasSubstr(fixes(900) + " (\"x86/speculation: Flush the branch predictor on "
                                           "every context switch\")\n"));
  EXPECT_THAT(text, Not(HasSubstr(fixes(1560))));
  EXPECT_THAT(text, Not(HasSubstr(fixes(1200))));
  EXPECT_THAT(flowed(testing::diverged_report()), Not(HasSubstr("Fixes:")));
  report.setup.system = "netbsd";
  EXPECT_THAT(flowed(report), Not(HasSubstr("Fixes:")));
}

TEST(Text, SaysAllThatIsOpen) {
  const std::string text = flowed(testing::unfinished_report());
  for (const char* expected :
       {"not finished", "12 builds and 40 runs more", "noise is too large", "120 more runs", "61%",
        "no one commit is to blame", "new end is still broken", "gcc 12 in place of gcc 10",
        "The machine moved", "search ends earlier", "instruction clock", "price of safety"}) {
    EXPECT_THAT(text, HasSubstr(expected));
  }
}

TEST(Text, NotReproducedListsLikelyCauses) {
  model::Report report{.finished = true, .not_reproduced = true, .expected = 0.12};
  EXPECT_THAT(flowed(report), HasSubstr("do not differ by the expected 12%"));
  EXPECT_THAT(flowed(report), Not(HasSubstr("Try clock")));
  report.setup.instruction_clock = true;
  EXPECT_THAT(flowed(report), HasSubstr("Try clock = \"real\""));
}

TEST(Text, ZeroNegativeAndHugeStepsRead) {
  const std::string text = flowed(testing::extreme_report());
  EXPECT_THAT(text, HasSubstr("zero +3 s, from 0 s to 3 s: worse"));
  EXPECT_THAT(text, HasSubstr("from -10 s to -4 s: worse"));
  EXPECT_THAT(text, HasSubstr("thousandfold 1,000x (988x to 1,012x)"));
  EXPECT_THAT(text, HasSubstr("from 0 s to 0 s: within noise"));
}

TEST(Text, TheGraphRisesAboveTheStepsNumber) {
  const Staircase graph{.last = 58,
                        .line = {{0, 1}, {20, 1}, {21, 2}, {58, 2}},
                        .risers = {{.extent = {20, 21}, .at = 20.5, .culprit = 7}},
                        .low = 1,
                        .high = 2};
  const std::string text = draw_in_text(graph);
  EXPECT_THAT(text, HasSubstr("2 |" + std::string(21, ' ') + std::string(38, '-') + "\n"));
  EXPECT_THAT(text, HasSubstr("1 |" + std::string(21, '_') + "\n"));
  EXPECT_THAT(text, HasSubstr("\n" + std::string(13 + 21, ' ') + "7\n"));
}

TEST(Text, ASingleRunHasNoMargin) {
  model::Comparison comparison = testing::sample_comparison();
  comparison.rows[0].cells[0].runs = 1;
  EXPECT_THAT(flowed(comparison), HasSubstr("14.3 1 18.3 baseline"));
}

TEST(Text, AComparisonEndsWithTheCommandsThatBisectIt) {
  const std::string text = flowed(testing::sample_comparison());
  EXPECT_THAT(text, HasSubstr("15.0 8 16 0.16 -12.6% -13.6% to -11.5% worse"));
  EXPECT_THAT(text, HasSubstr("+0.4% -0.8% to +1.6% within noise"));
  EXPECT_THAT(text, HasSubstr("main did not boot"));
  EXPECT_THAT(text, ::testing::EndsWith("culprit run 14.3..15.0 "));
}

}  // namespace
}  // namespace culprit::report
