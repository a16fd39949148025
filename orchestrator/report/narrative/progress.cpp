#include "report/narrative/progress.h"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "report/narrative/culprits.h"
#include "support/text.h"

namespace culprit::report {

std::string step_line(const model::Report& report, const model::Step& step) {
  const model::Span& span = step.span;
  return support::one_line(fmt::format(
      "{} {} {}", span.metric, size_of(span.difference, metric_named(report, span.metric).unit),
      step.kind == model::Step::Kind::Range
          ? "in " + range_of(span.before, span.after)
          : fmt::format("at {} {}", span.after.brief(), subject_of(report, span.after))));
}

std::string ends_line(const model::MetricReport& metric) {
  const std::string& unit = metric.metric.unit;
  return support::one_line(fmt::format("{} goes from {} to {}, {}", metric.metric.name,
                                       support::format_figure(metric.total->before, unit),
                                       support::format_figure(metric.total->after, unit),
                                       size_of(*metric.total, unit)));
}

std::string describe_remaining(const model::Report& report) {
  const model::Estimate left = report.remaining.value_or(model::Estimate());
  return fmt::format(
      "about {} and {}{}",
      support::count_of(static_cast<std::size_t>(std::ceil(left.builds)), "build"),
      support::count_of(static_cast<std::size_t>(std::ceil(left.runs)), "run"),
      report.seconds_left ? ", " + support::format_duration(*report.seconds_left) : "");
}

std::vector<std::string> progress_lines(const model::Report& report) {
  const std::string count = support::count_of(culprits_of(report).size(), "step");
  std::vector lines{report.finished
                        ? count + " found"
                        : fmt::format("{} so far; left: {}", count, describe_remaining(report))};
  for (const model::Step& step : report.steps) {
    lines.push_back("  " + step_line(report, step));
  }
  constexpr std::size_t suspects_shown = 3;
  for (const model::Suspect& suspect : report.suspects | std::views::take(suspects_shown)) {
    lines.push_back(fmt::format("  a guess: {} {}", suspect.commit.brief(),
                                subject_of(report, suspect.commit)));
  }
  return lines;
}

}  // namespace culprit::report
