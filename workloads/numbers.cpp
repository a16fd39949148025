#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>

#include "workloads/re2_text.h"
#include "workloads/units.h"

namespace culprit::workloads {
namespace {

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
  static const RE2 colons(R"((?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)(?: ?(min|h))?)");
  static const RE2 part(R"((\d+(?:[.,]\d+)?) *([a-z\x{B5}\x{3BC}]+),? *(?:and )?)");
  const auto number = [](std::string digits) {
    std::ranges::replace(digits, ',', '.');
    return digits.empty() ? 0 : parse_number(digits).value_or(NAN);
  };
  const std::string clock = boost::to_lower_copy(boost::trim_copy(std::string(text)));
  std::string hours;
  std::string minutes;
  std::string seconds;
  std::string unit;
  if (RE2::FullMatch(clock, colons, &hours, &minutes, &seconds, &unit)) {
    const double scale = hours.empty() && unit == "h" ? 60 : 1;  // Maven's "01:02 h".
    return if_finite(scale * (number(hours) * 3600 + number(minutes) * 60 + number(seconds)));
  }
  re2::StringPiece rest(clock);
  double total = 0;
  std::string amount;
  while (RE2::Consume(&rest, part, &amount, &unit)) {
    total += number(amount) * seconds_in_one(unit).value_or(NAN);
  }
  return rest.empty() && !clock.empty() ? if_finite(total) : std::nullopt;
}

std::optional<Quantity> parse_quantity(std::string_view text, DecimalMark mark) {
  static const RE2 with_unit(
      R"(\s*([-+]?[\d.,_']*\d\.?(?:[eE][-+]?\d+)?)[\s\x{A0}\x{202F}]*((?:[A-Za-z\x{B5}\x{3BC}%/][A-Za-z\x{B5}\x{3BC}%/ ]*?)?)[,;.]?\s*)");
  static const RE2 thousands(R"((\d)[\x{A0}\x{2009}\x{2019}\x{202F}](\d{3}))");
  std::string plain(text);
  while (RE2::Replace(&plain, thousands, R"(\1_\2)")) {
  }
  std::string number;
  std::string unit;
  if (RE2::FullMatch(plain, with_unit, &number, &unit)) {
    const auto value = parse_number(number, mark);
    return value ? std::optional(Quantity{*value, unit}) : std::nullopt;
  }
  const auto seconds = parse_clock(text);
  return seconds ? std::optional(Quantity{*seconds, "s"}) : std::nullopt;
}

}  // namespace culprit::workloads
