#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/formats/formats.h"
#include "report/formats/markup.h"
#include "report/graph/svg_graph.h"
#include "report/narrative/narrative.h"

namespace culprit::report {
namespace {

/// A picture that grows downwards.
class Sheet {
 public:
  explicit Sheet(std::string title) : title_(std::move(title)) {
    add(svg_text(svg_margin, 40, columns_of(title_) > 84 ? "heading" : "title",
                 shortened(title_, 120)),
        66);
  }

  double top() const { return top_; }

  void add(const std::string& svg, double height) {
    body_ += svg;
    top_ += height;
  }

  void add_footnote(const std::string& text) {
    add(svg_text(svg_margin, top_ + 12, "soft", shortened(text, 150)), 18);
  }

  std::string finish(const model::Setup& setup) {
    if (setup.instruction_clock) {
      add_footnote(describe_setup(setup).back());
    }
    return fmt::format(
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" role="img">
<title>{2}</title>
<style>
{3}</style>
<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path class="hatch" d="M3 0v6"/></pattern>
<rect class="paper" width="{0}" height="{1}" rx="8"/>
{4}</svg>
)svg",
        svg_width, top_ + 18, escaped(title_), page_file("graph.css"), body_);
  }

 private:
  std::string title_;
  std::string body_;
  double top_ = 0;
};

/// The leading metric's, and that of each other metric which shows a further step.
std::vector<Staircase> graphs_worth_drawing(const model::Report& report) {
  std::vector<Staircase> graphs;
  std::set<std::size_t> shown;
  const auto consider = [&](const model::MetricReport& metric) {
    Staircase graph = staircase_of(report, metric);
    bool is_news = graphs.empty();
    for (const Staircase::Riser& riser : graph.risers) {
      is_news = shown.insert(riser.culprit).second || is_news;
    }
    if (is_news && !graph.empty()) {
      graphs.push_back(std::move(graph));
    }
  };
  if (const model::MetricReport* leading = leading_metric(report)) {
    consider(*leading);
  }
  std::ranges::for_each(report.metrics, consider);
  return graphs;
}

void add_step_list(Sheet& sheet, const model::Report& report) {
  for (const Culprit& culprit : culprits_of(report)) {
    const model::Span& span = culprit.largest().span;
    const model::Metric metric = metric_named(report, span.metric);
    const double y = sheet.top() + 14;
    sheet.add(fmt::format("<g class=\"{}\">{}{}</g>{}{}", name_of(culprit.tone()),
                          svg_text(svg_margin + 16, y, "toned end", std::to_string(culprit.number)),
                          svg_text(svg_margin + 30, y, "toned",
                                   fmt::format("{} {}, {}", shortened(metric.name, 14),
                                               size_of(span.difference, metric.unit),
                                               span.difference.regression ? "worse" : "better")),
                          svg_text(270, y, "hash", span.after.brief()),
                          svg_text(375, y, "plain", shortened(title_of(report, culprit), 80))),
              21);
  }
  sheet.add("", 8);
}

std::string svg_interval(const TableRow& row, double origin, double y) {
  const auto x = [](double fraction) {
    return std::lerp(690, svg_width - svg_margin - 6, fraction);
  };
  std::string svg = fmt::format(R"(<path class="axis" d="M{:.1f} {}v24"/>)", x(origin), y - 12);
  if (row.bar) {
    svg += fmt::format(R"(<path class="riser reach" d="M{:.1f} {}H{:.1f}"/>)", x(origin), y,
                       x(row.bar->mark.value_or(origin)));
    svg += fmt::format(
        R"(<path class="riser" d="M{0:.1f} {1}H{2:.1f}"/><circle class="pill" cx="{3:.1f}" cy="{1}" r="5"/>)",
        x(row.bar->from), y, x(row.bar->to), x(row.bar->mark.value_or(row.bar->to)));
  }
  return svg;
}

}  // namespace

std::string as_svg(const model::Report& report) {
  Sheet sheet(headline(report));
  for (const Staircase& graph : graphs_worth_drawing(report)) {
    sheet.add(svg_graph(report, graph, sheet.top()), svg_graph_height + 8);
  }
  add_step_list(sheet, report);
  sheet.add_footnote(
      fmt::format("Dots are runs, and the line is the fitted level. {}{}",
                  report.failures.empty() ? "" : "Hatched commits fail. ",
                  report.undecided.empty() ? "" : "Tinted stretches are undecided."));
  sheet.add_footnote(describe_cost(report.cost));
  return sheet.finish(report.setup);
}

std::string as_svg(const model::Comparison& comparison) {
  Sheet sheet(headline(comparison));
  const Table table = comparison_table(comparison);
  for (const TableRow& row : table.rows) {
    const std::vector<std::string>& cells = row.cells;
    const double y = sheet.top() + 16;
    if (cells.size() == 1) {
      sheet.add(svg_text(svg_margin, y + 6, "heading", shortened(cells[0], 100)), 30);
      continue;
    }
    sheet.add(
        fmt::format("<g class=\"{}\">{}{}{}{}{}{}</g>", name_of(row.tone),
                    svg_text(svg_margin + 14, y, "plain", shortened(cells[0], 26)),
                    svg_text(300, y, "plain end", cells[2]),
                    svg_text(306, y, "soft", cells[3].empty() ? "" : "±" + cells[3]),
                    svg_text(440, y, "toned end", cells[4]) + svg_text(450, y, "soft", cells[5]),
                    svg_text(585, y, "toned", cells[6]),
                    svg_interval(row, table.origin.value_or(0), y - 4)),
        24);
  }
  sheet.add("", 12);
  sheet.add_footnote(fmt::format("Changes from the baseline, with {} intervals. {}{}",
                                 share(comparison.confidence), describe_cost(comparison.cost),
                                 comparison.finished ? "" : " Not finished."));
  return sheet.finish(comparison.setup);
}

}  // namespace culprit::report
