#include "config/quantities.h"

#include <re2/re2.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <set>
#include <string>

#include "workloads/re2_text.h"
#include "workloads/units.h"

namespace culprit::config {

std::optional<double> parse_percentage(std::string_view text) {
  const auto quantity = workloads::parse_quantity(text);
  if (quantity && quantity->unit == "%") {
    return quantity->value / 100;
  }
  if (quantity && quantity->unit.empty() && std::abs(quantity->value) < 1) {
    return quantity->value;
  }
  return std::nullopt;
}

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  constexpr double ten_years = 3653 * 86400.0;
  auto seconds = workloads::parse_number(text);
  // "1:30" is minutes to some people and hours to others, and "1,500 s" is as doubtful.
  static const RE2 doubtful(R"(^\s*\d+:[\d.,]+\s*$|\d,\d{3})");
  if (!seconds && !RE2::PartialMatch(workloads::piece_of(text), doubtful)) {
    seconds = workloads::parse_clock(text);
  }
  if (!seconds || *seconds < 0 || *seconds > ten_years) {
    return std::nullopt;
  }
  return std::chrono::milliseconds(std::llround(*seconds * 1000));
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  static const RE2 size_unit("(?:([kmgt])i?)?(?:b|bytes?)?");
  const auto quantity = workloads::parse_quantity(text);
  std::string prefix;
  if (!quantity || !RE2::FullMatch(boost::to_lower_copy(quantity->unit), size_unit, &prefix)) {
    return std::nullopt;
  }
  const std::size_t power = prefix.empty() ? 0 : std::string_view("kmgt").find(prefix) + 1;
  const double bytes = quantity->value * std::pow(1024, power);
  if (bytes < 0 || bytes > 0x1p60) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(bytes);
}

std::optional<double> parse_bit_rate(std::string_view text) {
  const auto quantity = workloads::parse_quantity(text);
  if (!quantity || quantity->value <= 0) {
    return std::nullopt;
  }
  const auto rate = workloads::convert(*quantity, "bit/s");
  // People leave out the "/s" of "10 Mbit".
  return rate ? rate : workloads::convert(*quantity, "bit");
}

std::optional<std::vector<unsigned>> parse_cpu_list(std::string_view text) {
  static const RE2 stretch(R"(\s*(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s*(?:,|\b|$))");
  re2::StringPiece rest = workloads::piece_of(text);
  std::set<unsigned> cpus;
  unsigned first = 0;
  std::string last_digits;
  while (RE2::Consume(&rest, stretch, &first, &last_digits)) {
    const auto last = last_digits.empty() ? first : static_cast<unsigned>(std::stoul(last_digits));
    if (last < first) {
      return std::nullopt;
    }
    for (unsigned cpu = first; cpu <= last; ++cpu) {
      cpus.insert(cpu);
    }
  }
  if (!rest.empty() || cpus.empty()) {
    return std::nullopt;
  }
  return std::vector(cpus.begin(), cpus.end());
}

}  // namespace culprit::config
