#include "model/report.h"

#include <algorithm>
#include <functional>

#include "model/mapped.h"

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

MetricId id_of_metric(const Report& report, const std::string& name) {
  const auto index = metric_index(report, name);
  if (!index) {
    return {};
  }
  // The metrics of one workload, with all its points, stand together.
  return metric_labelled(name, report.metrics[*index].workload,
                         {report.metrics.front().workload, report.metrics.back().workload});
}

std::optional<std::string> name_of_metric(const Report& report, const MetricId& id) {
  const auto found = std::ranges::find(report.metrics, id, [&](const MetricReport& each) {
    return id_of_metric(report, each.metric.name);
  });
  return found == report.metrics.end() ? std::nullopt : std::optional(found->metric.name);
}

Metric measure_of(const Report& report, const Step& step) {
  if (!step.bad_runs) {
    return metric_named(report, step.span.metric);
  }
  if (step.bad_runs->failure == Outcome::Build) {
    return {.name = "failed builds", .unit = "%"};
  }
  return {.name = step.bad_runs->failure ? "failed runs" : "slow runs", .unit = "%"};
}

std::vector<Step*> provable_steps(Report& report) {
  auto steps = mapped(report.steps, [](Step& step) { return &step; });
  for (FailedStretch& failure : report.failures) {
    if (failure.step) {
      steps.push_back(&*failure.step);
    }
  }
  return steps;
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
