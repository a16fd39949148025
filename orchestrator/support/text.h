#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Text for people.
namespace culprit::support {

/// Bytes that are not UTF-8 become U+FFFD.
std::string valid_utf8(std::string_view bytes);

/// Safe for a terminal: valid UTF-8 with no control character but newline and tab, no escape
/// sequence and no override of the writing direction.
std::string printable(std::string_view untrusted);

/// printable(), on one line.
std::string one_line(std::string_view untrusted);

/// "426282 ops/s": six digits, or all those before the point.
std::string format_figure(double value, std::string_view unit);

std::string format_change(double change);                        ///< "+38.0%"
std::string format_duration(double seconds);                     ///< "2 h 5 min"
std::string format_size(std::uint64_t bytes);                    ///< "1.5 GiB"
std::string format_date(std::int64_t time);                      ///< "2018-04-04", in UTC
std::string format_time(std::int64_t time);                      ///< "2018-04-04 12:59:49 UTC"
std::string count_of(std::size_t count, std::string_view noun);  ///< "1 run", "2,000 runs"

/// "a, b, c and 7 more".
std::string first_few(const std::vector<std::string>& names);

}  // namespace culprit::support
