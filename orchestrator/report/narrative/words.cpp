#include "report/narrative/words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace culprit::report {
namespace {

/// Drops zeros after the decimal point, and the point with them.
std::string without_trailing_zeros(std::string digits) {
  if (digits.find('.') != std::string::npos) {
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.back() == '.') {
      digits.pop_back();
    }
  }
  return digits;
}

/// Four significant digits of a positive number below a million.
std::string four_digits(double size) {
  const int decimals = std::max(0, 3 - static_cast<int>(std::floor(std::log10(size))));
  std::string digits = without_trailing_zeros(fmt::format("{:.{}f}", size, decimals));
  for (std::size_t end = std::min(digits.find('.'), digits.size()); end > 3; end -= 3) {
    digits.insert(end - 3, ",");
  }
  return digits;
}

std::string_view first_character(std::string_view text) {
  std::size_t length = 1;
  while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) {
    ++length;
  }
  return text.substr(0, length);
}

/// fmt knows which characters are wide, and tells by how much it pads them.
std::size_t character_columns(std::string_view character) {
  return character.size() > 1 && fmt::formatted_size("{:2}", character) == character.size() ? 2 : 1;
}

}  // namespace

std::string_view name_of(Tone tone) {
  switch (tone) {
    case Tone::Worse:
      return "worse";
    case Tone::Better:
      return "better";
    case Tone::Open:
      return "open";
    case Tone::Neutral:
      break;
  }
  return "neutral";
}

Tone tone_of(const model::Difference& difference) {
  const auto& interval = difference.interval;
  if (difference.before == difference.after ||
      (interval && interval->low <= 0 && interval->high >= 0)) {
    return Tone::Neutral;
  }
  return difference.regression ? Tone::Worse : Tone::Better;
}

std::string number(double value) {
  if (!std::isfinite(value)) {
    return "?";
  }
  if (value == 0) {
    return "0";
  }
  const double size = std::abs(value);
  if (size < 1e-4 || size >= 1e12) {
    return fmt::format("{:.4g}", value);
  }
  const std::string sign = value < 0 ? "-" : "";
  if (size >= 1e9) {
    return sign + four_digits(size / 1e9) + "G";
  }
  return sign + (size >= 1e6 ? four_digits(size / 1e6) + "M" : four_digits(size));
}

std::string quantity(double value, std::string_view unit) {
  const std::string_view space = unit.empty() || unit == "%" ? "" : " ";
  return fmt::format("{}{}{}", number(value), space, unit);
}

std::string signed_quantity(double value, std::string_view unit) {
  return (value > 0 ? "+" : "") + quantity(value, unit);
}

std::string share(double fraction) {
  return without_trailing_zeros(fmt::format("{:.1f}", 100 * fraction)) + "%";
}

std::string chance(double fraction) {
  return fraction > 0.999 ? "over 99.9%" : share(std::floor(1000 * fraction + 1e-6) / 1000);
}

std::string change(double fraction) {
  if (!std::isfinite(fraction)) {
    return "?";
  }
  const bool as_factor = fraction >= 9 || (fraction > -1 && fraction < -0.99);
  return as_factor ? number(1 + fraction) + "x" : support::format_change(fraction);
}

std::string size_of(const model::Difference& difference, std::string_view unit) {
  return difference.change ? change(*difference.change)
                           : signed_quantity(difference.after - difference.before, unit);
}

std::string interval_of(const model::Difference& difference) {
  const auto& interval = difference.interval;
  return interval ? fmt::format("{} to {}", change(interval->low), change(interval->high)) : "";
}

std::string describe_change(const model::Metric& metric, const model::Difference& difference) {
  const std::string interval = interval_of(difference);
  return fmt::format("{} {}{}, from {} to {}", metric.name, size_of(difference, metric.unit),
                     interval.empty() ? "" : " (" + interval + ")",
                     quantity(difference.before, metric.unit),
                     quantity(difference.after, metric.unit));
}

std::string id_suffix(const std::string& id) { return id.empty() ? "" : " (" + id + ")"; }

std::string with_brief_hashes(std::string text) {
  static const RE2 long_hash(R"(\b([0-9a-f]{12})[0-9a-f]{1,28}\b)");
  RE2::GlobalReplace(&text, long_hash, R"(\1)");
  return text;
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) {
    return items.empty() ? "" : items.front();
  }
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::size_t columns_of(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    columns += character_columns(character);
    text.remove_prefix(character.size());
  }
  return columns;
}

std::string_view fitting(std::string_view text, std::size_t columns) {
  std::size_t length = 0;
  std::size_t used = 0;
  while (length < text.size()) {
    const std::string_view character = first_character(text.substr(length));
    used += character_columns(character);
    if (used > columns && length > 0) {
      break;
    }
    length += character.size();
  }
  return text.substr(0, length);
}

std::string shortened(std::string_view text, std::size_t columns) {
  std::string line = support::one_line(text);
  if (fitting(line, columns).size() == line.size()) {
    return line;
  }
  return std::string(fitting(line, std::max<std::size_t>(columns, 4) - 3)) + "...";
}

const model::Commit* find_commit(const model::Report& report, const model::CommitId& id) {
  const auto found = report.commits.find(id);
  return found == report.commits.end() ? nullptr : &found->second;
}

std::string subject_of(const model::Report& report, const model::CommitId& id) {
  const model::Commit* commit = find_commit(report, id);
  return commit ? shortened(commit->subject, 200) : "";
}

std::string cite(const model::Commit& commit) {
  const std::string subject = shortened(commit.subject, 200);
  return subject.empty() ? commit.id.brief()
                         : fmt::format("{} (\"{}\")", commit.id.brief(), subject);
}

std::string cite(const model::Report& report, const model::CommitId& id) {
  const model::Commit* commit = find_commit(report, id);
  return commit ? cite(*commit) : id.brief();
}

std::string place_of(const model::Step& step) {
  return step.is_one_commit() ? step.span.after.brief()
                              : range_of(step.span.before, step.span.after);
}

std::string range_of(const model::CommitId& before, const model::CommitId& after) {
  return before.brief() + ".." + after.brief();
}

std::optional<std::string> link_to(const model::Setup& setup, const model::CommitId& id) {
  constexpr std::string_view placeholder = "{commit}";
  std::string url = setup.commit_url;
  if (!(url.starts_with("https://") || url.starts_with("http://")) ||
      url.find(placeholder) == std::string::npos) {
    return std::nullopt;
  }
  for (auto at = url.find(placeholder); at != std::string::npos; at = url.find(placeholder)) {
    url.replace(at, placeholder.size(), id.hex());
  }
  std::string encoded;
  for (const char c : url) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte > ' ' && byte < 0x7F &&
                       std::string_view("\"'<>()\\`|").find(c) == std::string_view::npos;
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string first_lines(const std::string& text, std::size_t most) {
  std::vector<std::string> lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    lines.emplace_back(fitting(std::string_view(text).substr(start, end - start), 500));
    start = end + 1;
  }
  if (lines.size() > most + 1) {
    const std::size_t rest = lines.size() - most;
    lines.resize(most);
    lines.push_back(fmt::format("[{}]", support::count_of(rest, "more line")));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace culprit::report
