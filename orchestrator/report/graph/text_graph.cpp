#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/formats/text_layout.h"

namespace culprit::report {
namespace {

constexpr std::size_t graph_rows = 10;
constexpr std::size_t graph_margin = 12;
constexpr std::size_t graph_columns = mail_columns - graph_margin - 1;

std::size_t graph_column(const Staircase& graph, double position) {
  const double fraction = std::clamp(position / static_cast<double>(graph.last), 0.0, 1.0);
  return static_cast<std::size_t>(std::lround(fraction * (graph_columns - 1)));
}

/// The level in a column, or nothing beyond the measured commits.
std::optional<double> level_in_column(const Staircase& graph, std::size_t column) {
  if (column < graph_column(graph, graph.line.front().position) ||
      column > graph_column(graph, graph.line.back().position)) {
    return std::nullopt;
  }
  if (column == 0) {
    return graph.line.front().value;
  }
  const auto next = std::ranges::find_if(graph.line, [&](const Staircase::Spot& spot) {
    return graph_column(graph, spot.position) > column;
  });
  const Staircase::Spot& previous = *std::prev(next);
  if (next == graph.line.end()) {
    return previous.value;
  }
  const std::size_t from = graph_column(graph, previous.position);
  return std::lerp(previous.value, next->value,
                   static_cast<double>(column - from) /
                       static_cast<double>(graph_column(graph, next->position) - from));
}

/// Bottom row first. '_' and '-' give each row two heights.
std::vector<std::string> plot_levels(const Staircase& graph) {
  std::vector<std::string> rows(graph_rows, std::string(graph_columns, ' '));
  std::optional<std::size_t> previous;
  for (std::size_t column = 0; column < graph_columns; ++column) {
    const auto level = level_in_column(graph, column);
    if (!level) {
      continue;
    }
    const auto height =
        static_cast<std::size_t>(std::lround(graph.height_of(*level) * (2 * graph_rows - 1)));
    rows[height / 2][column] = height % 2 == 0 ? '_' : '-';
    if (previous) {
      const std::size_t upper = std::max(*previous, height / 2);
      for (std::size_t row = std::min(*previous, height / 2) + 1; row < upper; ++row) {
        rows[row][column] = '|';
      }
    }
    previous = height / 2;
  }
  return rows;
}

std::string plot_axis(const Staircase& graph) {
  std::string axis(graph_columns, '-');
  const auto shade = [&](const std::vector<Staircase::Shade>& shades, char mark) {
    for (const Staircase::Shade& each : shades) {
      const std::size_t from = graph_column(graph, static_cast<double>(each.extent.from));
      const std::size_t count = graph_column(graph, static_cast<double>(each.extent.to)) - from + 1;
      axis.replace(from, count, count, mark);
    }
  };
  shade(graph.undecided, '?');
  shade(graph.broken, 'x');
  return axis;
}

/// Numbers that would touch go on a further line.
std::vector<std::string> plot_numbers(const Staircase& graph) {
  std::vector<std::string> lines;
  for (const Staircase::Riser& riser : graph.risers) {
    const std::string label = std::to_string(riser.culprit);
    const std::size_t column =
        std::min(graph_column(graph, riser.at), graph_columns - label.size());
    auto line = std::ranges::find_if(lines, [&](const std::string& taken) {
      return taken.find_first_not_of(' ', column) >= column + label.size() + 2;
    });
    if (line == lines.end()) {
      line = lines.emplace(lines.end(), graph_columns + 1, ' ');
    }
    line->replace(column + 1, label.size(), label);
  }
  return lines;
}

}  // namespace

std::string draw_in_text(const Staircase& graph) {
  if (graph.line.size() < 2) {
    return "";
  }
  std::string text;
  const auto add = [&](std::string_view label, std::string_view rest) {
    text += fmt::format("{:>{}} {}", label, graph_margin - 1, rest);
    text.erase(text.find_last_not_of(' ') + 1);
    text += "\n";
  };
  const std::vector<std::string> rows = plot_levels(graph);
  for (std::size_t row = graph_rows; row-- > 0;) {
    const double height = static_cast<double>(row) / (graph_rows - 1);
    add(row % 3 == 0 ? number(graph.value_at(height)) : "", "|" + rows[row]);
  }
  add("", "+" + plot_axis(graph));
  for (const std::string& line : plot_numbers(graph)) {
    add("", line);
  }
  const std::string key =
      fmt::format("{}{} from the old end to the new{}{}{}", graph.metric.name,
                  graph.metric.unit.empty() ? "" : " (" + graph.metric.unit + ")",
                  graph.logarithmic ? ", log scale" : "", graph.broken.empty() ? "" : "; x fails",
                  graph.undecided.empty() ? "" : "; ? undecided");
  return text + wrapped(key, std::string(graph_margin, ' '));
}

}  // namespace culprit::report
