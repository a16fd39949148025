#include <gmock/gmock.h>

#include <boost/property_tree/xml_parser.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "report/render.h"
#include "samples.h"
#include "support/text.h"

namespace culprit::report {
namespace {

using nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

/// Throws unless the XML is well formed.
boost::property_tree::ptree parsed_xml(const std::string& text) {
  std::istringstream stream(text);
  boost::property_tree::ptree tree;
  boost::property_tree::read_xml(stream, tree);
  return tree;
}

TEST(Formats, AreFoundByNameOrExtension) {
  EXPECT_EQ(format_named("HTML"), Format::Html);
  EXPECT_EQ(format_named("md"), Format::Markdown);
  EXPECT_FALSE(format_named("pdf"));
  EXPECT_EQ(format_names().size(), 8U);
}

TEST(Formats, EverySampleGivesCleanOutputInEveryFormat) {
  const auto check = [](const auto& samples) {
    for (const auto& [name, sample] : samples) {
      for (const std::string& format : format_names()) {
        const std::string text = render(sample, *format_named(format));
        EXPECT_TRUE(text == support::printable(text)) << name << " as " << format;
        EXPECT_THAT(text, Not(ContainsRegex("[^a-z](nan|inf)[^a-z]"))) << name;
      }
      EXPECT_TRUE(json::accept(render(sample, Format::Json))) << name;
      EXPECT_EQ(parsed_xml(render(sample, Format::Svg)).count("svg"), 1U) << name;
      EXPECT_EQ(parsed_xml(render(sample, Format::Junit)).count("testsuites"), 1U) << name;
    }
  };
  check(testing::sample_reports());
  check(testing::sample_comparisons());
}

TEST(Json, KeepsTheContract) {
  const json report = json::parse(render(testing::finished_report(), Format::Json));
  EXPECT_EQ(report["format"], 1);
  EXPECT_EQ(report["state"], "finished");
  const json& step = report["steps"][0];
  EXPECT_EQ(step["metric"], "sys");
  EXPECT_EQ(step["kind"], "commit");
  EXPECT_EQ(step["before"], testing::sample_commit(899).hex());
  EXPECT_EQ(step["after"], testing::sample_commit(900).hex());
  EXPECT_NEAR(step["change"].get<double>(), 0.38, 1e-9);
  EXPECT_NEAR(step["interval"][1].get<double>(), 0.3966, 1e-4);
  EXPECT_EQ(step["regression"], true);
  EXPECT_EQ(step["confidence"], 0.9976);
  EXPECT_FALSE(step.contains("side"));
  EXPECT_EQ(report["steps"][1]["number"], 1);
  EXPECT_EQ(report["steps"].back()["kind"], "range");
  EXPECT_EQ(report["minor_steps"].size(), 1U);
  EXPECT_EQ(report["undecided"], json::array());
  EXPECT_EQ(report["gradual"], json::array());
  EXPECT_EQ(report["failures"][0]["kind"], "build");
  EXPECT_EQ(report["failures"][0]["last"], testing::sample_commit(1199).hex());
  EXPECT_EQ(report["cost"]["runs"], 180);
}

TEST(Json, HasASideForDivergedEndsAndNoChangeFromZero) {
  const auto first_step = [](const model::Report& report) {
    return json::parse(render(report, Format::Json))["steps"][0];
  };
  EXPECT_EQ(first_step(testing::diverged_report())["side"], "old");
  EXPECT_TRUE(first_step(testing::extreme_report()).at("change").is_null());
  EXPECT_EQ(json::parse(render(model::Report{}, Format::Json))["state"], "unfinished");
}

TEST(Json, AComparisonHasACellForEachColumn) {
  const json cells =
      json::parse(render(testing::sample_comparison(), Format::Json))["metrics"][2]["cells"];
  EXPECT_EQ(cells[1]["verdict"], "within_noise");
  EXPECT_EQ(cells[1]["centre"], 815'000);
  EXPECT_TRUE(cells[2].at("centre").is_null());
}

TEST(Csv, HasALineForEachMeasurement) {
  for (const model::Report& report : {testing::finished_report(), testing::hostile_report()}) {
    EXPECT_EQ(std::ranges::count(render(report, Format::Csv), '\n'),
              std::ssize(report.measurements) + 1);
  }
}

TEST(Csv, SaysWhereAMetricEndsInALineWithAllColumns) {
  const model::CommitId id = testing::sample_commit(1);
  model::Report report;
  report.failures.emplace_back().first = id;
  report.failures.back().metric = "reads";
  const std::string text = render(report, Format::Csv);
  const std::string line = text.substr(text.find('\n') + 1);
  EXPECT_THAT(line, ::testing::StartsWith(",," + id.hex() + ",,no figure from here on,reads,"));
  EXPECT_EQ(2 * std::ranges::count(line, ','), std::ranges::count(text, ','));
}

TEST(Csv, TextCannotBecomeAFormulaAndNumbersStayNumbers) {
  const model::CommitId id = testing::sample_commit(1);
  model::Report report{.measurements = {{7, "s", id, "m", -0.125, 86'400, "@host"}}};
  report.commits[id] = {.author = "\t+1", .subject = "=A1,\"b\";-2"};
  EXPECT_THAT(render(report, Format::Csv),
              ::testing::EndsWith("\n7,1970-01-02T00:00:00Z," + id.hex() +
                                  ",,,m,-0.125,,'@host,s,1970-01-01T00:00:00Z, '+1,"
                                  "\"'=A1,\"\"b\"\";'-2\"\n"));
}

TEST(Markdown, CommitTextIsEscapedOrFenced) {
  const std::string text = render(testing::hostile_report(), Format::Markdown);
  std::istringstream lines(text);
  bool fenced = false;
  for (std::string line; std::getline(lines, line);) {
    fenced = fenced != line.starts_with("````");
    if (!fenced) {
      EXPECT_THAT(line, Not(ContainsRegex(R"(([^\]<b|@someone|[^\]\[l))")));
    }
  }
  EXPECT_FALSE(fenced);
  EXPECT_THAT(text, HasSubstr(R"(\</script\>\<b\>bold)"));
}

TEST(Markdown, LinksEachStepToTheForge) {
  const model::CommitId id = testing::sample_commit(900);
  EXPECT_THAT(render(testing::finished_report(), Format::Markdown),
              HasSubstr("| 1 | sys +38.0%, real +15.0%: a regression | [" + id.brief() +
                        "](https://forge.example/commit/" + id.hex() + ") | x86/speculation"));
}

TEST(Svg, LabelsEveryStepAndKeepsTextAsText) {
  const std::string svg = render(testing::finished_report(), Format::Svg);
  EXPECT_THAT(svg, HasSubstr(">1: +38.0%<"));
  EXPECT_THAT(svg, HasSubstr(">5: -5.2%<"));
  EXPECT_THAT(svg, HasSubstr("<rect class=\"broken\""));
  const std::string hostile = render(testing::hostile_report(), Format::Svg);
  EXPECT_THAT(parsed_xml(hostile).get<std::string>("svg.title"), HasSubstr("</script><b>"));
}

TEST(Formats, FollowANightlyFindingByItsId) {
  model::Report report = testing::unfinished_report();
  report.nightly = report.steps[0].earlier = true;
  report.steps[0].span.id = "F1";
  report.gradual[0].closed = "Undone by a revert";
  report.failures[0].id = "F2";
  report.failures[0].closed = "Accepted: known";
  const std::string text = render(report, Format::Markdown);
  for (const char* expected : {"\"culprit nightly\"", "a regression (F1)", "Undone by a revert",
                               "F2: In the 11 commits", "Accepted: known"}) {
    EXPECT_THAT(text, HasSubstr(expected));
  }
  EXPECT_THAT(text, Not(HasSubstr("| Step 1,")));
  EXPECT_EQ(json::parse(render(report, Format::Json))["failures"][0]["id"], "F2");
  EXPECT_THAT(render(report, Format::Junit), HasSubstr("failures=\"0\""));
  EXPECT_THAT(render(report, Format::Junit), HasSubstr("name=\"F1\""));
}

TEST(Junit, FailsForWhatNeedsAttention) {
  const auto count = [](const auto& findings, const std::string& what) {
    return parsed_xml(render(findings, Format::Junit))
        .template get<int>("testsuites.testsuite.<xmlattr>." + what);
  };
  // Five regressions of sys and one of real; not the improvement, nor the mended build.
  EXPECT_EQ(count(testing::finished_report(), "failures"), 6);
  // The creep and the broken end; not the accepted step.
  EXPECT_EQ(count(testing::unfinished_report(), "failures"), 2);
  EXPECT_EQ(count(testing::unfinished_report(), "skipped"), 3);
  // Two are worse, and a column of four does not boot.
  EXPECT_EQ(count(testing::sample_comparison(), "failures"), 6);
  EXPECT_THAT(render(testing::hostile_report(), Format::Junit), Not(HasSubstr("\xEF\xBF\xBF")));
}

}  // namespace
}  // namespace culprit::report
