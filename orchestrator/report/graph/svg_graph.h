#pragma once

#include <string>
#include <string_view>

#include "model/report.h"
#include "report/graph/staircase.h"

namespace culprit::report {

constexpr double svg_width = 960;
constexpr double svg_margin = 28;
constexpr double svg_graph_height = 370;

/// A line of text with a class of page/graph.css. `text` is untrusted.
std::string svg_text(double x, double y, std::string_view style, std::string_view text);

/// The staircase with its axes and labels, svg_graph_height high, its top at `top`.
std::string svg_graph(const model::Report& report, const Staircase& graph, double top);

}  // namespace culprit::report
