#include <fmt/format.h>

#include <algorithm>

#include "report/formats/formats.h"
#include "report/formats/markup.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::report {
namespace {

struct TestCase {
  enum class Outcome { Passed, Failed, Skipped };
  std::string group;
  std::string name;  ///< The same from night to night, so that a CI server can follow it.
  Outcome outcome = Outcome::Passed;
  std::string message;
  std::string details;
};

std::string junit_case(const TestCase& test) {
  std::string inside;
  if (test.outcome == TestCase::Outcome::Failed) {
    inside = fmt::format(R"(<failure message="{}">{}</failure>)", escaped(test.message),
                         escaped(test.details));
  } else if (test.outcome == TestCase::Outcome::Skipped) {
    inside = fmt::format(R"(<skipped message="{}"/>)", escaped(test.message));
  } else {
    inside = fmt::format("<system-out>{}</system-out>", escaped(test.message));
  }
  return fmt::format("    <testcase classname=\"culprit.{}\" name=\"{}\">{}</testcase>\n",
                     escaped(test.group), escaped(test.name), inside);
}

std::string junit_suite(const std::vector<TestCase>& tests, const model::Cost& cost) {
  const std::string totals = fmt::format(
      R"(name="culprit" tests="{}" failures="{}" errors="0" time="{:.3f}")", tests.size(),
      std::ranges::count(tests, TestCase::Outcome::Failed, &TestCase::outcome), cost.seconds);
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} "
      "skipped=\"{1}\">\n",
      totals, std::ranges::count(tests, TestCase::Outcome::Skipped, &TestCase::outcome));
  for (const TestCase& test : tests) {
    text += junit_case(test);
  }
  return text + "  </testsuite>\n</testsuites>\n";
}

/// A nightly search's finding goes by its id, and stops failing once it is closed.
template <typename Finding>
TestCase as_followed(TestCase test, const Finding& finding) {
  test.name = finding.id.empty() ? test.name : finding.id;
  if (!finding.closed.empty()) {
    test.outcome = TestCase::Outcome::Skipped;
    test.message += ". " + finding.closed;
  }
  return test;
}

TestCase case_for_span(const model::Report& report, const model::Span& span,
                       std::string_view what) {
  return as_followed(
      {.group = span.metric,
       .name = fmt::format("{} {}", what, span.after.brief()),
       .outcome =
           span.difference.regression ? TestCase::Outcome::Failed : TestCase::Outcome::Passed,
       .message = describe_change(metric_named(report, span.metric), span.difference)},
      span);
}

void add_step_cases(const model::Report& report, std::vector<TestCase>& tests) {
  for (const Culprit& culprit : culprits_of(report)) {
    for (const model::Step* step : culprit.steps) {
      TestCase test = case_for_span(report, step->span, "step at");
      test.message = title_of(report, culprit) + ": " + test.message;
      test.details = lay_out(account_of(report, culprit, 10));
      if (step->accepted) {
        test.outcome = TestCase::Outcome::Skipped;
        test.message += ". Accepted: " + *step->accepted;
      }
      tests.push_back(std::move(test));
    }
  }
}

TestCase case_for_cell(const model::Metric& metric, const model::Column& column,
                       const model::Cell& cell) {
  TestCase test{.group = metric.name, .name = column.label};
  if (cell.runs == 0) {
    test.outcome = column.failure ? TestCase::Outcome::Failed : TestCase::Outcome::Skipped;
    test.message = column.failure ? failed_how(column.failure->kind) : "no runs";
    test.details = column.failure ? column.failure->reason : "";
    return test;
  }
  test.message = fmt::format("{}: {}",
                             cell.difference ? describe_change(metric, *cell.difference)
                                             : quantity(cell.centre, metric.unit),
                             in_words(cell.verdict));
  if (cell.verdict == model::Verdict::Worse) {
    test.outcome = TestCase::Outcome::Failed;
  } else if (cell.verdict == model::Verdict::Undecided) {
    test.outcome = TestCase::Outcome::Skipped;
  }
  return test;
}

}  // namespace

std::string as_junit(const model::Report& report) {
  using enum TestCase::Outcome;
  std::vector<TestCase> tests{
      {"search", "finished", report.finished ? Passed : Skipped, headline(report)}};
  for (const model::MetricReport& each : report.metrics) {
    tests.push_back({each.metric.name, "measured at both ends", each.total ? Passed : Skipped,
                     each.total ? describe_change(each.metric, *each.total) : "not measured"});
  }
  add_step_cases(report, tests);
  for (const model::Span& span : report.gradual) {
    tests.push_back(case_for_span(report, span, "creep up to"));
  }
  for (const model::Undecided& open : report.undecided) {
    tests.push_back(case_for_span(report, open.span, "undecided up to"));
    tests.back().outcome = Skipped;
  }
  for (const model::FailedStretch& failure : report.failures) {
    tests.push_back(as_followed(
        {std::string(model::name_of(failure.kind)),
         (failure.metric.empty() ? "failure" : "no " + failure.metric) + " from " +
             failure.first.brief(),
         failure.reaches_new_end ? Failed : Skipped,
         fmt::format("{} {}{}", cite(report, failure.first), failed_how(failure),
                     failure.within ? " in " + share(failure.within->rate()) + " of the runs" : ""),
         failure.reason},
        failure));
  }
  return junit_suite(tests, report.cost);
}

std::string as_junit(const model::Comparison& comparison) {
  std::vector<TestCase> tests;
  for (const model::Row& row : comparison.rows) {
    for (std::size_t i = 0; i < std::min(row.cells.size(), comparison.columns.size()); ++i) {
      tests.push_back(case_for_cell(row.metric, comparison.columns[i], row.cells[i]));
      if (comparison.finished && row.metric.bisect && row.cells[i].runs == 0 &&
          row.cells[0].runs > 0) {
        tests.back().outcome = TestCase::Outcome::Failed;
      }
    }
  }
  return junit_suite(tests, comparison.cost);
}

}  // namespace culprit::report
