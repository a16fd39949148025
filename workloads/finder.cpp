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

constexpr std::size_t context_size = 40;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view text_before(std::string_view part, std::string_view output) {
  const auto start = static_cast<std::size_t>(part.data() - output.data());
  return output.substr(0, start).substr(start - std::min(start, context_size));
}

std::string_view text_after(std::string_view part, std::string_view output) {
  return output.substr(static_cast<std::size_t>(part.data() - output.data()) + part.size(),
                       context_size);
}

/// The start of `after` that continues a number at the end of `text`: ".5" after "1".
std::string_view rest_of_number(std::string_view text, std::string_view after) {
  static const RE2 rest(R"(^(\d*(?:\.\d+)?(?:[eE][-+]?\d+\b)?))", RE2::Latin1);
  re2::StringPiece found;
  const bool goes_on =
      !text.empty() && is_digit(text.back()) && RE2::PartialMatch(after, rest, &found);
  return after.substr(0, goes_on ? found.size() : 0);
}

/// The end of `before` that begins a number at the start of `text`: "1." before "5".
std::string_view start_of_number(std::string_view text, std::string_view before) {
  static const RE2 start(R"((\d+\.?\d*[eE][-+]|\d+\.)$)", RE2::Latin1);
  re2::StringPiece found;
  const bool goes_back =
      !text.empty() && is_digit(text.front()) && RE2::PartialMatch(before, start, &found);
  return before.substr(before.size() - (goes_back ? found.size() : 0));
}

/// One letter counts only against the number: "12k", "12 s", but not the "d" of "12 d=3".
std::string word_at(std::string_view text) {
  static const RE2 word(R"(^(?:([A-Za-z\x{B5}\x{3BC}%/]+)| ([A-Za-z\x{B5}\x{3BC}%/]{2,}|[sB%])))"
                        R"((?:$|[\s,;.)\]]))");
  std::string attached;
  std::string spaced;
  RE2::PartialMatch(text, word, &attached, &spaced);
  return attached + spaced;
}

/// Where a `match` starts or ends with its `value`, the pattern may have caught only a part of the
/// number, as '(\d+) ops' does of "1.5 ops". A comma could also separate fields, so that is noted.
Sighting whole_number_at(std::string_view value, std::string_view match, std::string_view output) {
  static const RE2 comma_before(R"((?:^|[^\d,])\d{1,3}(?:,\d{3})*,$)", RE2::Latin1);
  static const RE2 comma_after(R"(^,\d)", RE2::Latin1);
  const std::string_view before = text_before(value, output);
  const std::string_view after = text_after(value, output);
  const bool open_start = value.data() == match.data();
  const bool open_end = value.data() + value.size() == match.data() + match.size();
  const std::string_view rest = open_end ? rest_of_number(value, after) : "";
  const bool digits_only = std::ranges::all_of(value, is_digit);
  return {
      .text = fmt::format("{}{}{}", open_start ? start_of_number(value, before) : "", value, rest),
      .next_word = word_at(after.substr(rest.size())),
      .cut_at_comma = (open_start && RE2::PartialMatch(before, comma_before)) ||
                      (open_end && digits_only && value.size() <= 3 && !before.ends_with(',') &&
                       RE2::PartialMatch(after, comma_after))};
}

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
      if (groups[value_].data() != nullptr && !groups[0].empty()) {
        found.all.push_back(sighting(groups, output));
      }
      // Past the rest of the number too, or "1.5" would match '(\d+)' twice.
      const std::string_view match = groups[0];
      const std::string_view after = text_after(match, output);
      from = std::max(from + 1, static_cast<std::size_t>(after.data() - output.data()) +
                                    rest_of_number(match, after).size());
    }
    return found;
  }

 private:
  Sighting sighting(const std::vector<re2::StringPiece>& groups, std::string_view output) const {
    const std::string_view value = groups[value_];
    Sighting seen = whole_number_at(value, groups[0], output);
    // A second group inside the first, as in '(\d+(\.\d+)?)', is part of the number.
    const auto& unit = groups[unit_];
    const bool inside = unit.data() >= value.data() && unit.data() < value.data() + value.size();
    if (unit_ != 0 && !unit.empty() && !inside && !is_digit(unit[0])) {
      seen.text += " " + std::string(unit);
      seen.next_word.clear();
    }
    return seen;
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
    throw std::invalid_argument(fmt::format("will-it-scale has no \"{}\". Write average, {}",
                                            column, fmt::join(columns, ", ")));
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
