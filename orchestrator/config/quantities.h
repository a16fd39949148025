#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// Amounts as people type them, in a config or on the command line. Each is empty for other text.
namespace culprit::config {

/// "5%", "5 %" or "0.05" as 0.05. A bare number must lie between -1 and 1, so "5" is refused.
std::optional<double> parse_percentage(std::string_view text);

/// "2h", "1h 30m", "1.5 days", "1:30:00"; a bare number is seconds. At most ten years.
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

/// "512M", "2 GiB", "1.5gb", all in powers of 1024; a bare number is bytes.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// Bits per second in "10 Mbit/s", "10Mbps" or "1 MiB/s".
std::optional<double> parse_bit_rate(std::string_view text);

/// "0-3,8" as {0, 1, 2, 3, 8}.
std::optional<std::vector<unsigned>> parse_cpu_list(std::string_view text);

}  // namespace culprit::config
