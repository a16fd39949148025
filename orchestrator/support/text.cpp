#include "support/text.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include <boost/locale/utf.hpp>
#include <span>

#include "vm/host/text.h"

namespace culprit::support {
namespace {

namespace utf = boost::locale::utf;

constexpr utf::code_point replacement_character = 0xFFFD;

/// Removes and returns the first character, or one byte that starts none.
utf::code_point take_character(std::string_view& bytes) {
  const char* cursor = bytes.data();
  const utf::code_point character =
      utf::utf_traits<char>::decode(cursor, bytes.data() + bytes.size());
  const bool valid = character != utf::illegal && character != utf::incomplete;
  bytes.remove_prefix(valid ? static_cast<std::size_t>(cursor - bytes.data()) : 1);
  return valid ? character : replacement_character;
}

bool steers_terminal(utf::code_point character) {
  const bool control = (character < ' ' && character != '\n' && character != '\t') ||
                       (character >= 0x7F && character <= 0x9F);
  const bool direction =
      (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
  return control || direction;
}

std::tm in_utc(std::int64_t time) {
  // Commits carry any date at all.
  constexpr std::int64_t end_of_9999 = 253'402'300'799;
  const std::time_t seconds = std::clamp<std::int64_t>(time, 0, end_of_9999);
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  return parts;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    utf::utf_traits<char>::encode(take_character(bytes), std::back_inserter(text));
  }
  return text;
}

std::string printable(std::string_view untrusted) {
  const std::string plain = vm::without_escapes(untrusted);
  std::string text;
  for (std::string_view rest = plain; !rest.empty();) {
    if (const auto character = take_character(rest); !steers_terminal(character)) {
      utf::utf_traits<char>::encode(character, std::back_inserter(text));
    }
  }
  return text;
}

std::string one_line(std::string_view untrusted) {
  std::string text = printable(untrusted);
  std::ranges::replace(text, '\n', ' ');
  std::ranges::replace(text, '\t', ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::string format_figure(double value, std::string_view unit) {
  const bool large = std::abs(value) >= 1e5 && std::abs(value) < 1e15;
  return fmt::format("{}{}{}", large ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value),
                     unit.empty() ? "" : " ", unit);
}

std::string format_change(double change) {
  return fmt::format("{:+.{}f}%", 100 * change, std::abs(change) < 10 ? 1 : 0);
}

std::string format_duration(double seconds) {
  if (seconds < 9.95) {
    return fmt::format("{:.1f} s", seconds);
  }
  const auto whole = std::llround(seconds);
  if (whole < 60) {
    return fmt::format("{} s", whole);
  }
  if (whole < 3600) {
    return fmt::format("{} min {} s", whole / 60, whole % 60);
  }
  if (whole < 86400) {
    return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
  }
  return fmt::format("{} d {} h", whole / 86400, whole % 86400 / 3600);
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 5> units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) {
    size /= 1024;
  }
  return fmt::format("{:g} {}", std::round(size * 10) / 10, units.at(unit));
}

std::string format_date(std::int64_t time) { return fmt::format("{:%Y-%m-%d}", in_utc(time)); }

std::string format_time(std::int64_t time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", in_utc(time));
}

std::string count_of(std::size_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, ",");
  }
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string first_few(const std::vector<std::string>& names) {
  constexpr std::size_t few = 5;
  const std::size_t shown = std::min(names.size(), few);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace culprit::support
