#include "bisect/sweeps.h"

#include <algorithm>

#include "search/stats/numbers.h"

namespace culprit::bisect {
namespace {

std::optional<double> median_at(const model::Report& report, const std::string& metric,
                                const model::CommitId& commit) {
  std::vector<double> values;
  for (const model::Measurement& run : report.measurements) {
    if (run.commit == commit && run.metric == metric) {
      values.push_back(run.value);
    }
  }
  return values.empty() ? std::nullopt : std::optional(search::median(std::move(values)));
}

std::optional<model::SweepPoint> across(const model::Report& report, const model::Span& span,
                                        const model::MetricReport& metric) {
  const std::string& name = metric.metric.name;
  const std::string point = model::point_of(metric.workload);
  const auto step = std::ranges::find_if(report.steps, [&](const model::Step& other) {
    return other.span.metric == name && other.span.before == span.before &&
           other.span.after == span.after;
  });
  if (step != report.steps.end()) {
    return model::SweepPoint{point, step->span.difference, true};
  }
  const auto before = median_at(report, name, span.before);
  const auto after = median_at(report, name, span.after);
  if (!before || !after) {
    return std::nullopt;
  }
  return model::SweepPoint{
      point,
      {.before = *before,
       .after = *after,
       .change = *before == 0 ? std::nullopt : std::optional(*after / *before - 1),
       .regression = metric.metric.higher_is_better ? *after < *before : *after > *before}};
}

}  // namespace

void add_sweeps(model::Report& report) {
  for (model::Step& step : report.steps) {
    const model::MetricId own = id_of_metric(report, step.span.metric);
    if (model::point_of(own.workload).empty()) {
      continue;
    }
    for (const model::MetricReport& metric : report.metrics) {
      if (model::without_point(metric.workload) == model::without_point(own.workload) &&
          id_of_metric(report, metric.metric.name).name == own.name) {
        if (auto point = across(report, step.span, metric)) {
          step.sweep.push_back(std::move(*point));
        }
      }
    }
  }
}

}  // namespace culprit::bisect
