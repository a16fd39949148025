#include "cli/narrator.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <cmath>

#include "support/text.h"

namespace culprit::cli {
namespace {

std::string size_of_change(const model::Difference& difference) {
  return difference.change ? support::format_change(*difference.change) : "up from zero";
}

std::string line_for_step(run::Lab& lab, const model::Step& step) {
  const model::Span& span = step.span;
  const std::string place = step.kind == model::Step::Kind::Range
                                ? fmt::format("in {}..{}", span.before.brief(), span.after.brief())
                                : fmt::format("at {} {}", span.after.brief(),
                                              lab.repository().commit(span.after).subject);
  return support::one_line(
      fmt::format("{} {} {}", span.metric, size_of_change(span.difference), place));
}

}  // namespace

std::vector<run::Order> Narrator::next(const std::vector<run::Order>& pending, std::size_t slots) {
  auto orders = bisection_.next(pending, slots);
  for (const run::WorkloadState& state : bisection_.states()) {
    for (const model::MetricReport& metric : state.answer.report.metrics) {
      if (metric.total && told_.insert(metric.metric.name).second) {
        const std::string unit = metric.metric.unit.empty() ? "" : " " + metric.metric.unit;
        spdlog::info("{}", support::one_line(fmt::format(
                               "the ends: {} goes from {:.5g}{} to {:.5g}{}, {} on the runs so far",
                               metric.metric.name, metric.total->before, unit, metric.total->after,
                               unit, size_of_change(*metric.total))));
      }
    }
    for (const model::Step& step : state.answer.report.steps) {
      if (told_.insert(step.span.metric + step.span.after.hex()).second) {
        spdlog::info("found {}", line_for_step(lab_, step));
      }
    }
  }
  return orders;
}

std::string describe_remaining(const run::Bisection& bisection) {
  const model::Estimate left = bisection.remaining();
  const auto seconds = bisection.seconds_left();
  return fmt::format("about {} and {}{}",
                     support::count_of(static_cast<std::size_t>(std::ceil(left.builds)), "build"),
                     support::count_of(static_cast<std::size_t>(std::ceil(left.runs)), "run"),
                     seconds ? ", " + support::format_duration(*seconds) : "");
}

std::vector<std::string> progress_lines(run::Lab& lab, const run::Bisection& bisection) {
  std::vector<std::string> steps;
  bool finished = true;
  for (const run::WorkloadState& state : bisection.states()) {
    finished = finished && state.answer.report.finished;
    for (const model::Step& step : state.answer.report.steps) {
      steps.push_back("  " + line_for_step(lab, step));
    }
  }
  const std::string count = support::count_of(steps.size(), "step");
  steps.insert(steps.begin(),
               finished ? count + " found"
                        : fmt::format("{} so far; left: {}", count, describe_remaining(bisection)));
  return steps;
}

}  // namespace culprit::cli
