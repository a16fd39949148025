#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "workloads/finder.h"
#include "workloads/re2_text.h"

namespace culprit::workloads {
namespace {

Sightings scaling_table_cell(std::string_view output, std::size_t column) {
  static const RE2 row(R"((?m)^[1-9]\d*,(-?\d+),(-?[\d.]+),(-?\d+),(-?[\d.]+),(-?\d+)$)");
  const auto header = output.rfind("tasks,processes,processes_idle,threads,threads_idle,linear");
  if (header == std::string_view::npos) {
    return {{}, "the output has no table from runtest.py"};
  }
  re2::StringPiece rest = piece_of(output.substr(header));
  std::array<std::string, 5> cells;
  auto& [processes, processes_idle, threads, threads_idle, linear] = cells;
  while (RE2::FindAndConsume(&rest, row, &processes, &processes_idle, &threads, &threads_idle,
                             &linear)) {
    // The last row has the most tasks.
  }
  if (cells.at(column).empty() || cells.at(column) == "-1") {
    return {{}, "the test printed no average for runtest.py's last row"};
  }
  return {.all = {{.text = cells.at(column)}}};
}

}  // namespace

Finder will_it_scale_finder(const std::string& column) {
  if (column == "average") {
    return [average = regex_finder(R"(^average:(\d+)$)")](std::string_view output) {
      return Sightings{average(output).all, "will-it-scale prints an average only with -s SECONDS"};
    };
  }
  constexpr std::array<std::string_view, 5> columns{"processes", "processes_idle", "threads",
                                                    "threads_idle", "linear"};
  const auto index = static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
  if (index == columns.size()) {
    throw std::invalid_argument(fmt::format("will-it-scale has no \"{}\". Write average, {}",
                                            column, fmt::join(columns, ", ")));
  }
  return [index](std::string_view output) { return scaling_table_cell(output, index); };
}

}  // namespace culprit::workloads
