#include "report/graph/chart_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "report/graph/staircase.h"
#include "report/narrative/culprits.h"
#include "support/text.h"

namespace culprit::report {
namespace {

using Data = nlohmann::json;

/// Seven digits are more than a screen shows, and keep the page small.
double rounded(double value) { return std::strtod(fmt::format("{:.7g}", value).c_str(), nullptr); }

/// Runs are listed once, and each metric has a value, or null, for each of them.
struct RunTable {
  Data runs = Data::array();
  std::vector<std::string> hosts;
  std::map<std::string, Data> values;
};

RunTable tabulate_runs(const model::Report& report) {
  std::map<model::CommitId, std::size_t> points;
  for (std::size_t i = 0; i < report.points.size(); ++i) {
    points.emplace(report.points[i].commit, i);
  }
  RunTable table;
  std::map<std::pair<std::int64_t, std::size_t>, std::size_t> rows;
  for (const model::Measurement& run : report.measurements) {
    const auto point = points.find(run.commit);
    if (point == points.end() || !std::isfinite(run.value)) {
      continue;
    }
    const auto [row, is_new] = rows.emplace(std::pair(run.run_id, point->second), rows.size());
    if (is_new) {
      const std::string name = support::one_line(run.host);
      auto host = std::ranges::find(table.hosts, name);
      if (host == table.hosts.end()) {
        host = table.hosts.insert(host, name);
      }
      table.runs.push_back({point->second, run.run_id, run.started_at, host - table.hosts.begin()});
    }
    table.values[run.metric][row->second] = rounded(run.value);
  }
  return table;
}

Data shade_data(const std::vector<Staircase::Shade>& shades) {
  Data data = Data::array();
  for (const Staircase::Shade& shade : shades) {
    data.push_back({{"from", shade.extent.from}, {"to", shade.extent.to}, {"label", shade.label}});
  }
  return data;
}

/// Empty if the step is the commit at which the graph shows it.
std::string where_it_lies(const model::Step& step) {
  if (step.kind == model::Step::Kind::Range) {
    return "in " + range_of(step.span.before, step.span.after);
  }
  if (step.kind == model::Step::Kind::Merge) {
    return fmt::format("in one of the {} that {} merged",
                       support::count_of(step.span.commits - 1, "commit"), step.span.after.brief());
  }
  return step.merged_by.empty()
             ? ""
             : fmt::format("{}, on a branch merged by {}", step.span.after.brief(),
                           step.merged_by.front().brief());
}

Data metric_data(const model::Report& report, const Staircase& graph, Data values) {
  const std::vector<Culprit> culprits = culprits_of(report);
  Data line = Data::array();
  for (const Staircase::Spot& spot : graph.line) {
    line.push_back({spot.position, rounded(spot.value)});
  }
  Data risers = Data::array();
  for (const Staircase::Riser& riser : graph.risers) {
    risers.push_back({{"from", riser.extent.from},
                      {"to", riser.extent.to},
                      {"at", riser.at},
                      {"before", riser.before},
                      {"after", riser.after},
                      {"number", riser.culprit},
                      {"size", riser.size},
                      {"tone", name_of(riser.tone)},
                      {"title", title_of(report, culprits[riser.culprit - 1])},
                      {"where", where_it_lies(culprits[riser.culprit - 1].largest())}});
  }
  return {{"name", support::one_line(graph.metric.name)},
          {"unit", support::one_line(graph.metric.unit)},
          {"better", graph.metric.higher_is_better ? "higher" : "lower"},
          {"low", graph.low},
          {"high", graph.high},
          {"logarithmic", graph.logarithmic},
          {"values", values.is_null() ? Data::array() : std::move(values)},
          {"line", std::move(line)},
          {"shared", graph.shared},
          {"risers", std::move(risers)},
          {"broken", shade_data(graph.broken)},
          {"undecided", shade_data(graph.undecided)}};
}

}  // namespace

std::string chart_data(const model::Report& report) {
  // Subjects would be most of a page with many thousands of commits.
  const auto subject_columns =
      std::clamp<std::size_t>(400'000 / (report.points.size() + 1), 24, 120);
  Data points = Data::array();
  for (const model::Point& point : report.points) {
    const model::Commit* commit = find_commit(report, point.commit);
    points.push_back({point.position, point.commit.brief(), commit ? commit->committed_at : 0,
                      commit ? shortened(commit->subject, subject_columns) : ""});
  }
  RunTable table = tabulate_runs(report);
  Data metrics = Data::array();
  for (const model::MetricReport& each : report.metrics) {
    metrics.push_back(
        metric_data(report, staircase_of(report, each), std::move(table.values[each.metric.name])));
  }
  const Data data{{"last", Axis(report).last()}, {"diverged", report.merge_base.has_value()},
                  {"points", std::move(points)}, {"runs", std::move(table.runs)},
                  {"hosts", table.hosts},        {"metrics", std::move(metrics)}};
  std::string text;
  for (const char c : data.dump(-1, ' ', false, Data::error_handler_t::replace)) {
    text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  }
  return text;
}

}  // namespace culprit::report
