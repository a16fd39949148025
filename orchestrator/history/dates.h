#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace culprit::history {

/// Seconds since 1970 for "2018-04-04", "2018-04-04 12:59:49" or "2018.04.04.12.59.49", in UTC
/// unless an offset follows. A day alone means its last second. Empty for text of another shape;
/// throws model::InputError for a day or time that does not exist.
std::optional<std::int64_t> parse_date(const std::string& text);

}  // namespace culprit::history
