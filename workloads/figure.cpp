#include "workloads/figure.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <numeric>
#include <span>

namespace culprit::workloads {
namespace {

std::string excerpt(const std::string& text) {
  return text.size() > 60 ? text.substr(0, 60) + "..." : text;
}

Unreadable not_a_number(const std::string& text, DecimalMark mark) {
  if (mark == DecimalMark::Unknown && parse_quantity(text, DecimalMark::Point)) {
    return {fmt::format(R"(the comma in "{}" could mark thousands or decimals. Set decimal_mark = )"
                        R"("." for thousands, or ",")",
                        excerpt(text))};
  }
  return {fmt::format(R"("{}" is not a number. Make the regex or path select the number alone)",
                      excerpt(text))};
}

/// In `unit`, where that is the user's name for what the program prints.
Figure in_declared_unit(const Quantity& printed, const std::string& unit) {
  if (const auto value = convert(printed, unit)) {
    return Quantity{*value, unit};
  }
  if (is_multiplier(printed.unit) && !boost::istarts_with(unit, printed.unit)) {
    return Quantity{convert(printed, "").value_or(INFINITY), unit};
  }
  const bool only_a_label = !is_known_unit(printed.unit) && !is_known_unit(unit);
  if (printed.unit.empty() || is_multiplier(printed.unit) || only_a_label) {
    return Quantity{printed.value, unit};
  }
  return Unreadable{fmt::format(
      R"(the output is in "{}", which cannot be converted to "{}". Change or remove the unit key)",
      excerpt(printed.unit), unit)};
}

Figure figure_at(const Sighting& sighting, const FigureRules& rules) {
  if (sighting.cut_at_comma) {
    return Unreadable{fmt::format(
        R"(a comma joins "{}" to more digits. Put the comma in the regex: inside the group if it )"
        R"(is part of the number, as in '([\d,.]+)', or else beside it)",
        excerpt(sighting.text))};
  }
  auto printed = parse_quantity(sighting.text, rules.decimal_mark);
  if (!printed) {
    return not_a_number(sighting.text, rules.decimal_mark);
  }
  // Heeding a unit that the pattern leaves out keeps a change of unit from passing for a step.
  if (printed->unit.empty() && is_known_unit(sighting.next_word)) {
    printed->unit = sighting.next_word;
  }
  if (printed->unit.empty()) {
    printed->unit = rules.bare_unit;
  }
  return rules.unit.empty() ? *printed : in_declared_unit(*printed, rules.unit);
}

double combined(std::vector<double> values, Combine how) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  std::ranges::sort(values);
  switch (how) {
    case Combine::Max:
      return values.back();
    case Combine::Sum:
      return sum;
    case Combine::Mean:
      return sum / static_cast<double>(values.size());
    case Combine::Median:
      return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
    default:
      return values.front();
  }
}

}  // namespace

std::string plain_output(std::string_view out, std::string_view err) {
  static const RE2 escape(R"(\x1b\[[0-9;?]*[ -/]*[@-~])", RE2::Latin1);
  static const RE2 line_end(R"(\r+\n?|\n\r)", RE2::Latin1);
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  out.remove_prefix(out.starts_with(mark) ? mark.size() : 0);
  std::string text = std::string(out).append("\n").append(err);
  if (text.find('\x1b') != std::string::npos) {
    RE2::GlobalReplace(&text, escape, "");
  }
  if (text.find('\r') != std::string::npos) {
    RE2::GlobalReplace(&text, line_end, "\n");
  }
  return text;
}

Figure figure_of(const Sightings& sightings, const FigureRules& rules) {
  std::span<const Sighting> chosen = sightings.all;
  if (chosen.empty()) {
    return Absent{sightings.hint};
  }
  if (rules.combine == Combine::First || rules.combine == Combine::Last) {
    chosen = rules.combine == Combine::First ? chosen.first(1) : chosen.last(1);
  }
  std::string unit;
  std::vector<double> values;
  for (const Sighting& sighting : chosen) {
    Figure figure = figure_at(sighting, rules);
    const auto* quantity = std::get_if<Quantity>(&figure);
    if (quantity == nullptr) {
      return figure;
    }
    unit = values.empty() ? quantity->unit : unit;
    const auto value = convert(*quantity, unit);
    if (!value) {
      return Unreadable{
          fmt::format(R"(the output has values in both "{}" and "{}". Select only one of them)",
                      excerpt(unit), excerpt(quantity->unit))};
    }
    if (rules.combine == Combine::Refuse && !values.empty() && *value != values.front()) {
      return Unreadable{fmt::format(
          R"(the output has {} values that are not all equal, such as {} and {}. Select only one, )"
          R"(or set combine = "last", "first", "min", "max", "sum", "mean" or "median")",
          chosen.size(), values.front(), *value)};
    }
    values.push_back(*value);
  }
  const double value = combined(std::move(values), rules.combine);
  if (!std::isfinite(value)) {
    return Unreadable{"the value is too large to hold. Check what the regex or path selects"};
  }
  return Quantity{value, unit};
}

}  // namespace culprit::workloads
