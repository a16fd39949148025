#include "report/graph/staircase.h"

#include <algorithm>
#include <cmath>

#include "report/narrative/culprits.h"

namespace culprit::report {
namespace {

std::vector<Staircase::Spot> line_through(std::vector<model::Level> levels) {
  std::erase_if(levels, [](const model::Level& level) { return !std::isfinite(level.value); });
  std::ranges::stable_sort(levels, {}, &model::Level::position);
  std::vector<Staircase::Spot> line;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const auto position = static_cast<double>(levels[i].position);
    if (i > 0 && levels[i - 1].position + 1 == levels[i].position &&
        levels[i - 1].value != levels[i].value) {
      line.push_back({position - 0.5, levels[i - 1].value});
      line.push_back({position - 0.5, levels[i].value});
    }
    line.push_back({position, levels[i].value});
  }
  return line;
}

/// Shows every level, and every run but those so far off that they would flatten the rest.
void choose_scale(Staircase& graph) {
  if (graph.empty()) {
    return;
  }
  const auto [least, most] = std::ranges::minmax(graph.line.empty() ? graph.runs : graph.line, {},
                                                 &Staircase::Spot::value);
  const double reach = std::max(most.value - least.value, std::abs(most.value) / 2);
  graph.low = least.value;
  graph.high = most.value;
  for (const Staircase::Spot& run : graph.runs) {
    if (reach == 0 || (run.value >= least.value - reach && run.value <= most.value + reach)) {
      graph.low = std::min(graph.low, run.value);
      graph.high = std::max(graph.high, run.value);
    }
  }
  graph.logarithmic = graph.low > 0 && most.value >= 20 * least.value;
  // A flat line must look flat: the scale spans at least two thresholds.
  const double middle = (graph.low + graph.high) / 2;
  const double half = graph.high == 0 && graph.low == 0
                          ? 1
                          : std::abs(middle) * std::clamp(graph.metric.threshold, 0.001, 0.25);
  if (!graph.logarithmic) {
    graph.low = std::min(graph.low, middle - half);
    graph.high = std::max(graph.high, middle + half);
  }
}

/// Leaves out the spots of a plateau that no screen could tell from a straight line.
void thin_line(Staircase& graph) {
  std::vector<Staircase::Spot> kept;
  const auto on_plateau = [&](const Staircase::Spot& spot) {
    return std::abs(graph.height_of(spot.value) - graph.height_of(kept.back().value)) < 0.001;
  };
  for (std::size_t i = 0; i < graph.line.size(); ++i) {
    if (i == 0 || i + 1 == graph.line.size() || !on_plateau(graph.line[i]) ||
        !on_plateau(graph.line[i + 1])) {
      kept.push_back(graph.line[i]);
    }
  }
  graph.line = std::move(kept);
}

void add_risers(Staircase& graph, const model::Report& report, const Axis& axis) {
  for (const Culprit& culprit : culprits_of(report)) {
    for (const model::Step* step : culprit.steps) {
      const auto extent = axis.extent(*step);
      if (step->span.metric == graph.metric.name && extent) {
        const model::Difference difference = towards_new_end(step->span);
        graph.risers.push_back({*extent, difference.before, difference.after, culprit.number,
                                size_of(difference, graph.metric.unit),
                                difference.regression ? Tone::Worse : Tone::Better});
      }
    }
  }
}

}  // namespace

double Staircase::height_of(double value) const {
  const double height = logarithmic ? std::log(std::max(value, low) / low) / std::log(high / low)
                                    : (value - low) / (high - low);
  return std::isnan(height) ? 0 : std::clamp(height, 0.0, 1.0);
}

double Staircase::value_at(double height) const {
  return logarithmic ? low * std::pow(high / low, height) : std::lerp(low, high, height);
}

Staircase staircase_of(const model::Report& report, const model::MetricReport& metric) {
  const Axis axis(report);
  Staircase graph{
      .metric = metric.metric, .last = axis.last(), .line = line_through(metric.levels)};
  for (const model::Measurement& run : report.measurements) {
    if (run.metric == metric.metric.name && std::isfinite(run.value)) {
      if (const auto position = axis.position(run.commit)) {
        graph.runs.push_back({static_cast<double>(*position), run.value});
      }
    }
  }
  add_risers(graph, report, axis);
  for (const model::FailedStretch& failure : report.failures) {
    if (const auto extent = axis.extent(failure.first, failure.last)) {
      graph.broken.push_back({*extent, std::string(model::name_of(failure.kind)) + " failure"});
    }
  }
  for (const model::Undecided& open : report.undecided) {
    const auto extent = axis.extent(open.span.before, open.span.after);
    if (open.span.metric == metric.metric.name && extent) {
      graph.undecided.push_back(
          {*extent, size_of(towards_new_end(open.span), metric.metric.unit) + ", undecided"});
    }
  }
  choose_scale(graph);
  thin_line(graph);
  return graph;
}

const model::MetricReport* leading_metric(const model::Report& report) {
  for (const model::MetricReport& each : report.metrics) {
    if (!report.steps.empty() && each.metric.name == report.steps.front().span.metric) {
      return &each;
    }
  }
  const auto searched = std::ranges::find_if(
      report.metrics, [](const model::MetricReport& each) { return each.metric.bisect; });
  if (searched != report.metrics.end()) {
    return &*searched;
  }
  return report.metrics.empty() ? nullptr : &report.metrics.front();
}

}  // namespace culprit::report
