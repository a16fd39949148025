#include "workloads/finder.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <stdexcept>

#include "workloads/time_output.h"

namespace culprit::workloads {
namespace {

/// A compiled pattern and the groups that matter in it.
class FigurePattern {
 public:
  explicit FigurePattern(const std::string& pattern) : regex_("(?m)" + pattern, RE2::Quiet) {
    if (!regex_.ok()) {
      throw std::invalid_argument(fmt::format(
          "not a valid pattern ({}). Use RE2's syntax, which has no look-around or back-references",
          RE2(pattern, RE2::Quiet).error()));
    }
    if (regex_.NumberOfCapturingGroups() == 0) {
      throw std::invalid_argument(
          "the pattern has no group. Put brackets around the number, as in 'score: ([0-9.]+)'");
    }
    const auto& named = regex_.NamedCapturingGroups();
    if (named.contains("value")) {
      value_ = named.at("value");
    } else if (regex_.NumberOfCapturingGroups() > 1) {
      unit_ = 2;
    }
    if (named.contains("unit")) {
      unit_ = named.at("unit");
    }
  }

  Sightings operator()(std::string_view output) const {
    Sightings found;
    const int count = std::max(value_, unit_) + 1;
    std::vector<re2::StringPiece> groups(count);
    std::size_t from = 0;
    while (from < output.size() &&
           regex_.Match(output, from, output.size(), RE2::UNANCHORED, groups.data(), count)) {
      const auto end_of = [&](const re2::StringPiece& group) {
        return static_cast<std::size_t>(group.data() - output.data()) + group.size();
      };
      if (groups[value_].data() != nullptr && !groups[0].empty()) {
        found.all.push_back(sighting(groups, output.substr(end_of(groups[value_]), 40)));
      }
      from = std::max(end_of(groups[0]), from + 1);
    }
    return found;
  }

 private:
  Sighting sighting(const std::vector<re2::StringPiece>& groups, std::string_view after) const {
    // One letter counts only against the number: "12k", "12 s", but not the "d" of "12 d=3".
    static const RE2 word(R"(([A-Za-z\x{B5}\x{3BC}%/]+)(?:$|[\s,;.)\]])| ([A-Za-z\x{B5}\x{3BC}%/]{2,}|[sB%])(?:$|[\s,;.)\]]))");
    const std::string number(groups[value_]);
    // A second group inside the first, as in '(\d+(\.\d+)?)', is part of the number.
    const auto& unit = groups[unit_];
    const bool inside = unit.data() >= groups[value_].data() && unit.data() < after.data();
    if (unit_ != 0 && !unit.empty() && !inside && !starts_with_digit(unit)) {
      return {number + " " + std::string(unit), {}};
    }
    re2::StringPiece rest(after);
    std::string attached;
    std::string spaced;
    RE2::Consume(&rest, word, &attached, &spaced);
    return {number, attached + spaced};
  }

  static bool starts_with_digit(const re2::StringPiece& text) {
    return text[0] >= '0' && text[0] <= '9';
  }

  RE2 regex_;
  int value_ = 1;
  int unit_ = 0;  ///< 0 for none.
};

Sightings scaling_table_cell(std::string_view output, std::size_t column) {
  static const RE2 row(R"((?m)^[1-9]\d*,(-?\d+),(-?[\d.]+),(-?\d+),(-?[\d.]+),(-?\d+)$)");
  const auto header = output.rfind("tasks,processes,processes_idle,threads,threads_idle,linear");
  if (header == std::string_view::npos) {
    return {{}, "the output has no table from runtest.py"};
  }
  re2::StringPiece rest(output.substr(header));
  std::array<std::string, 5> cells;
  auto& [processes, processes_idle, threads, threads_idle, linear] = cells;
  while (RE2::FindAndConsume(&rest, row, &processes, &processes_idle, &threads, &threads_idle,
                             &linear)) {
    // The last row has the most tasks.
  }
  if (cells.at(column).empty() || cells.at(column) == "-1") {
    return {{}, "the test printed no average for runtest.py's last row"};
  }
  return {{{cells.at(column), {}}}, {}};
}

}  // namespace

Finder regex_finder(const std::string& pattern) {
  return [compiled = std::make_shared<const FigurePattern>(pattern)](std::string_view output) {
    return (*compiled)(output);
  };
}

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
    throw std::invalid_argument(fmt::format("will-it-scale has no \"{}\". Write average, {}", column,
                                            fmt::join(columns, ", ")));
  }
  return [index](std::string_view output) { return scaling_table_cell(output, index); };
}

Finder time_finder(const std::string& field) {
  const std::map<std::string, double TimeReport::*> fields{
      {"real", &TimeReport::real}, {"user", &TimeReport::user}, {"sys", &TimeReport::sys}};
  if (!fields.contains(field)) {
    throw std::invalid_argument("time(1) prints only real, user and sys. Add a regex or json key");
  }
  return [member = fields.at(field)](std::string_view output) {
    Sightings found;
    for (const TimeReport& report : time_reports_in(output)) {
      found.all.push_back({fmt::format("{} s", report.*member), {}});
    }
    return found;
  };
}

}  // namespace culprit::workloads
