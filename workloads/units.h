#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers and units as programs print them.
namespace culprit::workloads {

struct Quantity {
  double value = 0;
  std::string unit;  ///< As printed; empty for a bare number.
};

/// What "1,234" means. Where the digits leave no doubt, as in "1,5" or "1,234,567", Unknown will
/// do.
enum class DecimalMark { Unknown, Point, Comma };

/// A finite number and nothing else: "-1.5e3", "1,234,567", "0,25".
std::optional<double> parse_number(std::string_view text, DecimalMark mark = DecimalMark::Unknown);

/// Seconds in "1:04.26", "3:41:16", "0m0.106s" or "1h 2m 03s". Every part needs a unit or a colon.
std::optional<double> parse_clock(std::string_view text);

/// A number, perhaps with a unit ("12.5 ms"), or a time in several parts ("1m2.5s").
std::optional<Quantity> parse_quantity(std::string_view text,
                                       DecimalMark mark = DecimalMark::Unknown);

/// A unit of time or data, a percentage, a multiplier such as "k", or a rate such as "ops/s".
bool is_known_unit(std::string_view unit);

/// A prefix without a unit, as in fio's "IOPS=12.3k", or a word such as "million".
bool is_multiplier(std::string_view unit);

/// Whether it counts or moves something in a time, so that more is often better.
bool is_rate(std::string_view unit);

/// The "MB" of "MB/s": a multiple of bytes that programs take for a power of 1,000 or of 1,024.
/// Empty if there is none.
std::string kilo_in(const std::string& unit);
/// "MiB/s" for "MB/s".
std::string in_powers_of_two(std::string unit);

/// Empty if this is no unit of time.
std::optional<double> seconds_in_one(std::string_view unit);

/// Empty if the two units do not measure the same thing. A multiplier goes with any unit, in place
/// of that unit's own prefix: 2 "M" are 2,000 "kB".
std::optional<double> convert(const Quantity& quantity, std::string_view unit);

/// As convert(), for a count that has another name in `unit`: 2 "kpps" are 2,000 "frames".
std::optional<double> convert_count(const Quantity& quantity, std::string_view unit);

}  // namespace culprit::workloads
