#include "workloads/units.h"

#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>
#include <map>

namespace culprit::workloads {
namespace {

/// A unit is `factor` times the base unit of its dimension.
struct Scale {
  std::string dimension;
  double factor = 1;
  bool known = true;
};

std::optional<double> seconds_in_one(const std::string& lower_case) {
  static const std::map<std::string, double> seconds{
      {"ns", 1e-9},   {"nsec", 1e-9},        {"nanosecond", 1e-9},  {"us", 1e-6},
      {"usec", 1e-6}, {"microsecond", 1e-6}, {"\u00b5s", 1e-6},     {"\u03bcs", 1e-6},
      {"ms", 1e-3},   {"msec", 1e-3},        {"millisecond", 1e-3}, {"s", 1},
      {"sec", 1},     {"second", 1},         {"min", 60},           {"minute", 60},
      {"h", 3600},    {"hr", 3600},          {"hour", 3600},        {"d", 86400},
      {"day", 86400}};
  auto found = seconds.find(lower_case);
  if (found == seconds.end() && lower_case.size() > 2 && lower_case.ends_with('s')) {
    found = seconds.find(lower_case.substr(0, lower_case.size() - 1));
  }
  return found == seconds.end() ? std::nullopt : std::optional(found->second);
}

double prefix_factor(const std::string& prefix, double base) {
  const auto power = std::string_view("kmgt").find(boost::to_lower_copy(prefix));
  return prefix.empty() ? 1 : std::pow(base, static_cast<double>(power + 1));
}

Scale scale_of_word(const std::string& word) {
  static const RE2 data("(?i)([kmgt]?)(i?)(b|bits?|bytes?)");
  static const RE2 counted("([kKMG]?) ?((?i)(?:op|iop|req|item|call|flop|hz)?)s?");
  const std::string lower = boost::to_lower_copy(word);
  if (const auto seconds = seconds_in_one(lower)) {
    return {"s", *seconds};
  }
  std::string prefix;
  std::string binary;
  std::string noun;
  if (RE2::FullMatch(word, data, &prefix, &binary, &noun)) {
    const bool bits = noun == "b" || lower.find("bit") != std::string::npos;
    // iperf's "MBytes" are powers of 1024, though its "Mbits" are powers of 1000.
    const double base = !binary.empty() || noun == "Bytes" ? 1024 : 1000;
    return {"B", prefix_factor(prefix, base) / (bits ? 8 : 1)};
  }
  if (RE2::FullMatch(word, counted, &prefix, &noun)) {
    return {boost::to_lower_copy(noun), prefix_factor(prefix, 1000)};
  }
  return {lower, 1, word == "%"};
}

Scale scale_of(std::string_view unit) {
  static const RE2 per_second("(?i)([kmgt]?i?b)ps");
  static const RE2 ratio("(.*?) *(?:/| per ) *(.+)");
  const std::string text = boost::trim_copy(std::string(unit));
  std::string above;
  std::string below = "s";
  if (!RE2::FullMatch(text, per_second, &above) && !RE2::FullMatch(text, ratio, &above, &below)) {
    return scale_of_word(text);
  }
  const Scale top = scale_of_word(above);
  const Scale bottom = scale_of_word(below);
  return {top.dimension + "/" + bottom.dimension, top.factor / bottom.factor,
          top.known || bottom.known};
}

/// The mark that the digits themselves show to be in use.
DecimalMark mark_shown_by(const std::string& number) {
  static const RE2 point(R"([^,]*|[-+]?[1-9]\d{0,2}(?:(?:,\d{3}){2,}|(?:,\d{3})+\.\d+))");
  static const RE2 doubtful(R"([-+]?[1-9]\d{0,2},\d{3})");
  if (RE2::FullMatch(number, point)) {
    return DecimalMark::Point;
  }
  return RE2::FullMatch(number, doubtful) ? DecimalMark::Unknown : DecimalMark::Comma;
}

std::optional<double> if_finite(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, DecimalMark mark) {
  static const RE2 well_formed(
      R"([-+]?(?:(?:\d+|\d{1,3}(?:[,_']\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)");
  std::string number = boost::trim_copy(std::string(text));
  if (mark == DecimalMark::Unknown) {
    mark = mark_shown_by(number);
  }
  if (mark == DecimalMark::Comma) {
    std::ranges::replace(number, '.', '_');
    std::ranges::replace(number, ',', '.');
  }
  if (mark == DecimalMark::Unknown || !RE2::FullMatch(number, well_formed)) {
    return std::nullopt;
  }
  std::erase_if(number, [](char c) { return c == ',' || c == '_' || c == '\'' || c == '+'; });
  double value = 0;
  const auto result = std::from_chars(number.data(), number.data() + number.size(), value);
  return result.ec == std::errc() ? if_finite(value) : std::nullopt;
}

std::optional<double> parse_clock(std::string_view text) {
  static const RE2 colons(R"((?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?))");
  static const RE2 part(R"((\d+(?:[.,]\d+)?) *([a-z\x{B5}\x{3BC}]+) *)");
  const auto number = [](std::string digits) {
    std::ranges::replace(digits, ',', '.');
    return digits.empty() ? 0 : parse_number(digits).value_or(NAN);
  };
  const std::string clock = boost::to_lower_copy(boost::trim_copy(std::string(text)));
  std::string hours;
  std::string minutes;
  std::string seconds;
  if (RE2::FullMatch(clock, colons, &hours, &minutes, &seconds)) {
    return if_finite(number(hours) * 3600 + number(minutes) * 60 + number(seconds));
  }
  re2::StringPiece rest(clock);
  double total = 0;
  std::string amount;
  std::string unit;
  while (RE2::Consume(&rest, part, &amount, &unit)) {
    total += number(amount) * seconds_in_one(unit == "m" ? "min" : unit).value_or(NAN);
  }
  return rest.empty() && !clock.empty() ? if_finite(total) : std::nullopt;
}

std::optional<Quantity> parse_quantity(std::string_view text, DecimalMark mark) {
  static const RE2 with_unit(
      R"(\s*([-+]?[\d.,_']*\d\.?(?:[eE][-+]?\d+)?)[\s\x{A0}\x{202F}]*((?:[A-Za-z\x{B5}\x{3BC}%/][A-Za-z\x{B5}\x{3BC}%/ ]*?)?)[,;.]?\s*)");
  std::string number;
  std::string unit;
  if (RE2::FullMatch(text, with_unit, &number, &unit)) {
    const auto value = parse_number(number, mark);
    return value ? std::optional(Quantity{*value, unit}) : std::nullopt;
  }
  const auto seconds = parse_clock(text);
  return seconds ? std::optional(Quantity{*seconds, "s"}) : std::nullopt;
}

bool is_known_unit(std::string_view unit) { return !unit.empty() && scale_of(unit).known; }

bool is_multiplier(std::string_view unit) {
  return unit == "k" || unit == "K" || unit == "M" || unit == "G";
}

std::optional<double> convert(const Quantity& quantity, std::string_view unit) {
  if (quantity.unit == unit) {
    return quantity.value;
  }
  const Scale from = scale_of(quantity.unit);
  const Scale to = scale_of(unit);
  if (from.dimension != to.dimension) {
    return std::nullopt;
  }
  return if_finite(quantity.value * from.factor / to.factor);
}

}  // namespace culprit::workloads
