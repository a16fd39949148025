#include "report/graph/staircase.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "report/narrative/culprits.h"

namespace culprit::report {
namespace {

/// A step, or a minor one, whose riser then has no number.
struct Jump {
  Staircase::Riser riser;
  std::size_t generation = 0;
};

/// In the order of the axis.
std::vector<Jump> jumps_of(const model::Report& report, const model::Metric& metric,
                           const Axis& axis) {
  std::map<std::pair<model::Position, model::Position>, std::vector<Jump>> by_extent;
  const auto add = [&](const model::Step& step, std::size_t number) {
    if (const auto extent = axis.extent(step); extent && step.span.metric == metric.name) {
      const model::Difference difference = towards_new_end(step.span);
      by_extent[{extent->from, extent->to}].push_back(
          {{*extent, 0, difference.before, difference.after, number,
            size_of(difference, metric.unit), difference.regression ? Tone::Worse : Tone::Better},
           step.generation});
    }
  };
  for (const Culprit& culprit : culprits_of(report)) {
    for (const model::Step* step : culprit.steps) {
      add(*step, culprit.number);
    }
  }
  for (const model::Step& step : report.minor_steps) {
    add(step, 0);
  }
  std::vector<Jump> jumps;
  for (auto& [extent, together] : by_extent) {
    std::ranges::stable_sort(together, {}, &Jump::generation);
    for (std::size_t i = 0; i < together.size(); ++i) {
      together[i].riser.at =
          std::lerp(static_cast<double>(extent.first), static_cast<double>(extent.second),
                    static_cast<double>(i + 1) / static_cast<double>(together.size() + 1));
      jumps.push_back(together[i]);
    }
  }
  std::ranges::stable_sort(jumps, {}, [](const Jump& jump) { return jump.riser.at; });
  return jumps;
}

/// Draws on to the next level by way of the jumps between, and moves those onto the line. What they
/// leave unexplained is a slope, unless there is no commit where it could have arisen unseen.
void join_levels(std::vector<Staircase::Spot>& line, const Staircase::Spot& next,
                 std::span<Jump> jumps) {
  const Staircase::Spot last = line.back();
  const double width = next.position - last.position;
  const auto jumped = [](double level, const Jump& jump) {
    return level_after(level, {.before = jump.riser.before, .after = jump.riser.after});
  };
  const double rest = next.value - std::accumulate(jumps.begin(), jumps.end(), last.value, jumped);
  const bool is_one_move =
      width == 1 || (jumps.size() == 1 && static_cast<double>(jumps[0].riser.extent.to -
                                                              jumps[0].riser.extent.from) == width);
  double level = last.value;
  for (Jump& jump : jumps) {
    Staircase::Riser& riser = jump.riser;
    const double slope = is_one_move ? 0 : rest * (riser.at - last.position) / width;
    const double before = std::exchange(level, jumped(level, jump));
    riser.before = before + slope;
    riser.after = is_one_move && jumps.size() == 1 ? next.value : level + slope;
    line.insert(line.end(), {{riser.at, riser.before}, {riser.at, riser.after}});
  }
  if (is_one_move && line.back().value != next.value) {
    const double middle = (line.back().position + next.position) / 2;
    line.insert(line.end(), {{middle, level}, {middle, next.value}});
  }
  line.push_back(next);
}

void add_line(Staircase& graph, std::vector<model::Level> levels, std::vector<Jump> jumps) {
  std::erase_if(levels, [](const model::Level& level) { return !std::isfinite(level.value); });
  std::ranges::stable_sort(levels, {}, &model::Level::position);
  const auto first_after = [&](double position) {
    return std::ranges::upper_bound(jumps, position, {},
                                    [](const Jump& jump) { return jump.riser.at; });
  };
  std::set<double> with_runs;
  for (const Staircase::Spot& run : graph.runs) {
    with_runs.insert(run.position);
  }
  for (const model::Level& level : levels) {
    const Staircase::Spot spot{static_cast<double>(level.position), level.value};
    if (graph.line.empty()) {
      graph.line.push_back(spot);
    } else {
      join_levels(graph.line, spot,
                  {first_after(graph.line.back().position), first_after(spot.position)});
    }
    if (!with_runs.contains(spot.position)) {
      graph.shared.push_back(level.position);
    }
  }
  for (const Jump& jump : jumps) {
    if (jump.riser.culprit != 0) {
      graph.risers.push_back(jump.riser);
    }
  }
  std::ranges::sort(graph.risers, {}, &Staircase::Riser::culprit);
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
  Staircase graph{.metric = metric.metric, .last = axis.last()};
  for (const model::Measurement& run : report.measurements) {
    if (run.metric == metric.metric.name && std::isfinite(run.value)) {
      if (const auto position = axis.position(run.commit)) {
        graph.runs.push_back({static_cast<double>(*position), run.value});
      }
    }
  }
  add_line(graph, metric.levels, jumps_of(report, metric.metric, axis));
  for (const model::FailedStretch& failure : report.failures) {
    if (const auto extent = axis.extent(failure.first, failure.last)) {
      graph.broken.push_back({*extent, std::string(model::name_of(failure.kind)) + " failure"});
    }
  }
  for (const model::Undecided& open : report.undecided) {
    const auto extent = axis.extent(open);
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
