#include "model/report.h"

#include <algorithm>
#include <functional>

namespace culprit::model {

void sort_largest_first(Report& report) {
  const auto size = [](const auto& finding) { return finding.span.difference.magnitude; };
  std::ranges::stable_sort(report.steps, std::greater(), size);
  std::ranges::stable_sort(report.minor_steps, std::greater(), size);
  std::ranges::stable_sort(report.undecided, std::greater(), size);
  std::ranges::stable_sort(report.gradual, std::greater(),
                           [](const Span& span) { return span.difference.magnitude; });
}

std::optional<std::size_t> metric_index(const Report& report, const std::string& name) {
  const auto found = std::ranges::find(report.metrics, name,
                                       [](const MetricReport& each) { return each.metric.name; });
  if (found == report.metrics.end()) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(found - report.metrics.begin());
}

Metric metric_named(const Report& report, const std::string& name) {
  const auto index = metric_index(report, name);
  return index ? report.metrics[*index].metric : Metric{.name = name};
}

FunctionTime total_of(const std::vector<CallTime>& stacks) {
  FunctionTime total{.name = "all functions"};
  for (const CallTime& call : stacks) {
    total.before += call.caller ? 0 : call.before;
    total.after += call.caller ? 0 : call.after;
  }
  return total;
}

}  // namespace culprit::model
