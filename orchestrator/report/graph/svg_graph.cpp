#include "report/graph/svg_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/mapped.h"
#include "report/formats/markup.h"
#include "support/text.h"

namespace culprit::report {
namespace {

/// Round numbers from `low` to `high`, about `count` of them and at least `least` apart.
std::vector<double> round_ticks(double low, double high, double count, double least = 0) {
  const double rough = std::max((high - low) / count, least);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double factor : {5, 2, 1}) {
    step = rough <= 1.5 * factor * decade ? factor * decade : step;
  }
  std::vector<double> ticks;
  for (int i = 0; i < 4 * count && (std::ceil(low / step) + i) * step <= high; ++i) {
    ticks.push_back((std::ceil(low / step) + i) * step);
  }
  return ticks;
}

std::vector<double> value_ticks(const Staircase& graph) {
  if (!graph.logarithmic) {
    return round_ticks(graph.low, graph.high, 5);
  }
  return mapped(round_ticks(std::log10(graph.low), std::log10(graph.high), 5, 1),
                [](const double power) { return std::pow(10, power); });
}

class Plot {
 public:
  Plot(const Staircase& graph, double top) : graph_(graph), top_(top + 62), bottom_(top + 318) {}

  std::string axes(const model::Report& report) const {
    const model::Metric& metric = graph_.metric;
    std::string svg = svg_text(svg_margin, top_ - 52, "soft",
                               fmt::format("{} ({}{} is better{})", shortened(metric.name, 60),
                                           metric.unit.empty() ? "" : metric.unit + ", ",
                                           metric.higher_is_better ? "higher" : "lower",
                                           graph_.logarithmic ? ", log scale" : ""));
    for (const double value : value_ticks(graph_)) {
      svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left, y(value), right) +
             svg_text(left - 8, y(value) + 4, "soft end", number(value));
    }
    for (const double position : round_ticks(0, static_cast<double>(graph_.last), 8, 1)) {
      svg += fmt::format(R"(<path class="axis" d="M{:.1f} {}v5"/>)", x(position), bottom_) +
             svg_text(x(position), bottom_ + 19, "soft middle", number(position));
    }
    const auto end = [&](const model::CommitId& id) {
      const model::Commit* commit = find_commit(report, id);
      return id.brief() + (commit ? ", " + support::format_date(commit->committed_at) : "");
    };
    return svg + fmt::format(R"(<path class="axis" d="M{} {}H{}"/>)", left, bottom_, right) +
           svg_text(left, bottom_ + 38, "soft", end(report.old_end)) +
           svg_text((left + right) / 2, bottom_ + 38, "soft middle", "commits from the old end") +
           svg_text(right, bottom_ + 38, "soft end", end(report.new_end));
  }

  std::string shades(const std::vector<Staircase::Shade>& all, std::string_view style) const {
    std::string svg;
    for (const Staircase::Shade& shade : all) {
      const double half = style == "broken" ? 0.5 : 0;
      const double from = std::max(left, x(static_cast<double>(shade.extent.from) - half));
      const double to = std::min(right, x(static_cast<double>(shade.extent.to) + half));
      svg += fmt::format(
          R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
          style, from, top_, std::max(to - from, 2.0), bottom_ - top_, escaped(shade.label));
    }
    return svg;
  }

  std::string runs_and_level() const {
    std::set<std::pair<long, long>> pixels;
    for (const Staircase::Spot& run : graph_.runs) {
      pixels.emplace(std::lround(x(run.position)), std::lround(y(run.value)));
    }
    std::string dots;
    for (const auto& [column, row] : pixels) {
      dots += fmt::format("M{} {}h0", column, row);
    }
    std::string line;
    for (const Staircase::Spot& spot : graph_.line) {
      line +=
          fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', x(spot.position), y(spot.value));
    }
    return fmt::format("<path class=\"runs\" d=\"{}\"/>\n<path class=\"level\" d=\"{}\"/>\n", dots,
                       line);
  }

  std::string risers() const {
    std::string svg;
    for (const Label& label : labels()) {
      const Staircase::Riser& riser = *label.riser;
      const double middle = label.left + label.width / 2;
      svg += fmt::format(
          R"(<g class="{0}"><path class="leader" d="M{1:.1f} {2}L{3:.1f} {4}V{5:.1f}"/>)"
          R"(<path class="riser" d="M{3:.1f} {6:.1f}V{7:.1f}"/>)"
          R"(<rect class="pill" x="{8:.1f}" y="{9}" width="{10}" height="22" rx="11"/>{11}</g>)",
          name_of(riser.tone), middle, top_ - 16, label.x, top_,
          std::min(y(riser.before), y(riser.after)), y(riser.before), y(riser.after), label.left,
          top_ - 38, label.width, svg_text(middle, top_ - 23, "label middle", label.text));
    }
    return svg;
  }

 private:
  struct Label {
    const Staircase::Riser* riser = nullptr;
    std::string text;
    double x = 0;
    double width = 0;
    double left = 0;
  };

  static constexpr double left = 84;
  static constexpr double right = svg_width - svg_margin;
  static constexpr double inset = 10;

  double x(double position) const {
    return std::lerp(left + inset, right - inset, position / static_cast<double>(graph_.last));
  }
  double y(double value) const {
    return std::lerp(bottom_ - inset, top_ + inset, graph_.height_of(value));
  }

  /// One row of labels, pushed apart where they would touch. Where the row is short of room, the
  /// smallest steps keep only their numbers.
  std::vector<Label> labels() const {
    constexpr double gap = 4;
    constexpr double least = 30;
    std::vector<Label> row;
    double room = right - svg_margin;
    for (const Staircase::Riser& riser : graph_.risers) {
      Label label{&riser, fmt::format("{}: {}", riser.culprit, riser.size), x(riser.at)};
      label.width = 7.5 * static_cast<double>(columns_of(label.text)) + 10;
      const auto waiting = static_cast<double>(graph_.risers.size() - row.size() - 1);
      if (label.width + waiting * (least + gap) > room) {
        label.text = std::to_string(riser.culprit);
        label.width = least;
      }
      if (label.width <= room) {
        room -= label.width + gap;
        row.push_back(std::move(label));
      }
    }
    std::ranges::stable_sort(row, {}, &Label::x);
    double edge = svg_margin;
    for (Label& label : row) {
      label.left = std::max(edge, label.x - label.width / 2);
      edge = label.left + label.width + gap;
    }
    edge = right;
    for (std::size_t i = row.size(); i-- > 0;) {
      row[i].left = std::min(row[i].left, edge - row[i].width);
      edge = row[i].left - gap;
    }
    return row;
  }

  const Staircase& graph_;
  double top_;
  double bottom_;
};

}  // namespace

std::string svg_text(double x, double y, std::string_view style, std::string_view text) {
  return fmt::format("<text class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\">{}</text>\n", style, x, y,
                     escaped(text));
}

std::string svg_graph(const model::Report& report, const Staircase& graph, double top) {
  const Plot plot(graph, top);
  return plot.shades(graph.undecided, "undecided") + plot.shades(graph.broken, "broken") +
         plot.axes(report) + plot.runs_and_level() + plot.risers();
}

}  // namespace culprit::report
