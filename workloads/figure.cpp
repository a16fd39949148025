#include "workloads/figure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <numeric>
#include <ranges>

namespace culprit::workloads {
namespace {

std::string excerpt(const std::string& text, std::size_t longest = 60) {
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

Figure not_a_number(const std::string& text, DecimalMark mark) {
  static const RE2 no_result(
      R"((?i)\s*(?:[-+]?(?:[qs]?nan[qs]?|inf(?:inity)?|1\.#\w+)|null|n/?a|<not \w+>)(?:\W.*)?)");
  if (RE2::FullMatch(text, no_result)) {
    return Failed{fmt::format(R"(the workload printed "{}" in place of a number)", excerpt(text))};
  }
  if (mark == DecimalMark::Unknown && parse_quantity(text, DecimalMark::Point)) {
    return Unreadable{
        fmt::format(R"(the comma in "{}" could mark thousands or decimals. Set decimal_mark = )"
                    R"("." for thousands, or ",")",
                    excerpt(text))};
  }
  return Unreadable{fmt::format(
      R"("{}" is not a number. Make the regex or path select the number alone)", excerpt(text))};
}

/// In `unit`, where that is the user's name for what the program prints.
Figure in_declared_unit(const Quantity& printed, const std::string& unit) {
  if (const auto value = convert(printed, unit)) {
    return Found{{*value, unit}};
  }
  // A slow rate may be printed upside down, as tqdm goes from "it/s" to "s/it".
  if (const auto slash = printed.unit.find('/'); slash != std::string::npos) {
    const std::string inverse =
        printed.unit.substr(slash + 1) + "/" + printed.unit.substr(0, slash);
    if (const auto value = convert({1 / printed.value, inverse}, unit)) {
      return Found{{*value, unit}};
    }
  }
  if (const auto value = convert_count(printed, unit)) {
    return Found{{*value, unit}};
  }
  const bool only_a_label = !is_known_unit(printed.unit) && !is_known_unit(unit);
  if (printed.unit.empty() || only_a_label) {
    return Found{{printed.value, unit}, {.words = {printed.unit}}};
  }
  return Unreadable{fmt::format(
      R"(the output is in "{}", which cannot be converted to "{}". Change or remove the unit key)",
      excerpt(printed.unit), unit)};
}

/// Heeding a unit that the pattern or path leaves out keeps a change of unit from passing for a
/// step.
std::string unit_of_bare_number(const Sighting& sighting, const FigureRules& rules) {
  const bool declared = !rules.unit.empty();
  if (is_known_unit(sighting.next_word) || (!declared && is_multiplier(sighting.next_word))) {
    return sighting.next_word;
  }
  const bool fits = !declared || convert({1, sighting.label_unit}, rules.unit);
  return is_known_unit(sighting.label_unit) && fits ? sighting.label_unit : rules.bare_unit;
}

Figure figure_at(const Sighting& sighting, const FigureRules& rules) {
  if (!sighting.failure.empty()) {
    return Failed{fmt::format(R"(the benchmark has no result, and says "{}")",
                              excerpt(sighting.failure, 200))};
  }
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
  const bool is_bare = printed->unit.empty() && !is_known_unit(sighting.next_word) &&
                       !is_known_unit(sighting.label_unit);
  if (printed->unit.empty()) {
    printed->unit = unit_of_bare_number(sighting, rules);
  }
  const std::string kilo = kilo_in(printed->unit);
  if (rules.kilo == 1024) {
    printed->unit = in_powers_of_two(printed->unit);
  }
  // A multiplier counts in the unit of bare numbers.
  if (const auto value = convert(*printed, rules.bare_unit);
      value && is_multiplier(printed->unit) && !rules.bare_unit.empty()) {
    printed = {*value, rules.bare_unit};
  }
  Figure figure = Found{*printed};
  if (!rules.unit.empty()) {
    figure =
        in_declared_unit(*printed, rules.kilo == 1024 ? in_powers_of_two(rules.unit) : rules.unit);
  }
  if (auto* found = std::get_if<Found>(&figure)) {
    Shape& shape = found->shape;
    found->unit = rules.unit.empty() ? found->unit : rules.unit;
    if (is_bare) {
      shape.words.insert(sighting.hints.begin(), sighting.hints.end());
      // "1 error" and "2 errors" are alike.
      shape.words.insert(
          sighting.next_word.substr(0, sighting.next_word.find_last_not_of('s') + 1));
    }
    shape.words.insert(sighting.beside_digits ? "further digits" : "");
    shape.words.erase("");
    if (rules.kilo == 0 && !kilo.empty()) {
      shape.kilos.insert(kilo);
    }
  }
  return figure;
}

/// Things, bytes, or either for each operation.
bool is_count(const std::string& unit) {
  const std::string above = unit.substr(0, unit.find('/'));
  return !is_rate(unit) && !seconds_in_one(above) && !is_multiplier(above) && above != "%" &&
         convert({1, above}, "B").value_or(1) == 1;
}

/// By how much the figure changes if its last digit is another.
double last_digit_of(Sighting sighting, const Found& found, const FigureRules& rules) {
  static const RE2 up_to_last_digit(R"((?s)(.*\d)\.?[eE][-+]?\d|(.*\d))", RE2::Latin1);
  std::string before_exponent;
  std::string plain;
  if (!RE2::PartialMatch(sighting.text, up_to_last_digit, &before_exponent, &plain)) {
    return 0;
  }
  char& digit = sighting.text[before_exponent.size() + plain.size() - 1];
  digit = static_cast<char>(digit == '9' ? '8' : digit + 1);
  const Figure next = figure_at(sighting, rules);
  const auto* other = std::get_if<Found>(&next);
  const double worth = other == nullptr ? 0 : std::abs(other->value - found.value);
  return is_count(found.unit) && worth == 1 ? 0 : worth;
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

/// Whether values in the part of the output that was left out could have changed the figure.
bool depends_on_cut(const Sighting& chosen, Combine how) {
  switch (how) {
    case Combine::Refuse:  // The values are meant to be all the same.
      return false;
    case Combine::First:
      return chosen.part == Sighting::Part::End;
    case Combine::Last:
      return chosen.part == Sighting::Part::Start;
    default:
      return chosen.part != Sighting::Part::Whole;
  }
}

std::vector<Sighting> chosen_by(Combine how, std::vector<Sighting> all) {
  if (how == Combine::First || how == Combine::Last) {
    return {how == Combine::First ? all.front() : all.back()};
  }
  // Where one value is expected, a failed row without any is some other row, such as a logged
  // error.
  const auto is_empty = [](const Sighting& seen) {
    return seen.text.empty() && !seen.failure.empty();
  };
  if (how == Combine::Refuse && !std::ranges::all_of(all, is_empty)) {
    std::erase_if(all, is_empty);
  }
  return all;
}

/// A sum needs the same rows, and as many. Otherwise a row's samples may come in any number.
std::multiset<std::string> rows_of(const std::vector<Sighting>& all,
                                   const std::vector<Sighting>& chosen, Combine how) {
  static const RE2 digits(R"(\d+)");
  std::multiset<std::string> rows;
  const auto name_of = [&](const Sighting& seen) {
    std::string row = seen.row;
    if (how != Combine::Sum) {
      RE2::GlobalReplace(&row, digits, "");
    }
    return row;
  };
  const bool had_choice = std::ranges::any_of(
      all, [&](const Sighting& seen) { return name_of(seen) != name_of(all.front()); });
  for (const Sighting& seen : chosen) {
    const std::string row = name_of(seen);
    if (how == Combine::Sum || (how != Combine::Refuse && had_choice && !rows.contains(row))) {
      rows.insert(row);
    }
  }
  return rows;
}

}  // namespace

Figure figure_of(const Sightings& sightings, const FigureRules& rules) {
  constexpr std::size_t most_quoted = 4;
  if (sightings.all.empty()) {
    return Absent{sightings.hint};
  }
  const std::vector<Sighting> chosen = chosen_by(rules.combine, sightings.all);
  if (chosen.size() == 1 && sightings.all.front().source != sightings.all.back().source &&
      rules.combine != Combine::Refuse) {
    return Unreadable{
        "the figure stands on both standard output and standard error, whose order is not known. "
        "Select only one of them, or join them in the command with 2>&1"};
  }
  Shape shape{.rows = rows_of(sightings.all, chosen, rules.combine)};
  std::string unit;
  std::vector<double> values;
  std::vector<double> last_digits;
  for (const Sighting& sighting : chosen) {
    if (depends_on_cut(sighting, rules.combine)) {
      return Unreadable{
          "the output was too long to keep whole, and `combine` needs the values that were left "
          "out. Make the workload print less, for example through grep"};
    }
    Figure figure = figure_at(sighting, rules);
    auto* quantity = std::get_if<Found>(&figure);
    if (quantity == nullptr) {
      return figure;
    }
    shape.sources.insert(sighting.source);
    shape.words.merge(quantity->shape.words);
    shape.kilos.merge(quantity->shape.kilos);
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
    last_digits.push_back(
        *convert({last_digit_of(sighting, *quantity, rules), quantity->unit}, unit));
  }
  const double value = combined(std::move(values), rules.combine);
  if (!std::isfinite(value)) {
    return Unreadable{"the value is too large to hold. Check what the regex or path selects"};
  }
  std::vector<std::string> lines;
  for (const Sighting& sighting : chosen | std::views::take(most_quoted)) {
    lines.push_back(
        excerpt(boost::trim_copy(sighting.quote.empty() ? sighting.text : sighting.quote), 300));
  }
  return Found{
      {value, unit},
      std::move(shape),
      fmt::format("{}{}", fmt::join(lines, " | "),
                  chosen.size() > most_quoted ? fmt::format(" ({} in all)", chosen.size()) : ""),
      combined(std::move(last_digits), rules.combine)};
}

}  // namespace culprit::workloads
