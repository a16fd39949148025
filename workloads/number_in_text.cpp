#include "workloads/number_in_text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "workloads/re2_text.h"

namespace culprit::workloads {
namespace {

constexpr std::size_t context_size = 100;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

const char* end_of(std::string_view part) { return part.data() + part.size(); }

std::string_view all_before(std::string_view part, std::string_view output, std::size_t size) {
  const auto start = static_cast<std::size_t>(part.data() - output.data());
  return output.substr(0, start).substr(start - std::min(start, size));
}

/// On the same line, as is text_after().
std::string_view text_before(std::string_view part, std::string_view output) {
  const auto near = all_before(part, output, context_size);
  return near.substr(near.rfind('\n') + 1);
}

std::string_view text_after(std::string_view part, std::string_view output) {
  const auto near =
      output.substr(static_cast<std::size_t>(end_of(part) - output.data()), context_size);
  return near.substr(0, near.find('\n'));
}

std::size_t size_of_match(const RE2& pattern, std::string_view text) {
  re2::StringPiece found;
  return RE2::PartialMatch(piece_of(text), pattern, &found) ? found.size() : 0;
}

std::string word_at(std::string_view text) {
  // Few letters count if they stand alone after a blank: "12 s", but not the "d" of "12 d 3".
  static const RE2 word(
      R"(^(?:([A-Za-z\x{B5}\x{3BC}%/]+)|[ \x{A0}\x{202F}]([A-Za-z\x{B5}\x{3BC}%/]{2,}|[smhkKMGTB%])))"
      R"((?:$|[\s,;.)\]|]))");
  std::string attached;
  std::string spaced;
  RE2::PartialMatch(piece_of(text), word, &attached, &spaced);
  return attached + spaced;
}

/// As in fio's "clat (usec): min=2, avg=7.5", and above its rows of percentiles.
std::string unit_in_label(std::string_view number, std::string_view output) {
  static const RE2 label(R"([(\[] *([^ ()\[\]]+)[)\]] *: *(?:(?:.* )?(?:min|max|avg|stdev)= *)?$)",
                         RE2::Latin1);
  static const RE2 percentile(R"(\dth=\[ *$)", RE2::Latin1);
  static const RE2 heading(R"(percentiles \((\w+)\):(?:\n +\|.*)+$)", RE2::Latin1);
  const std::string_view before = text_before(number, output);
  std::string unit;
  if (RE2::PartialMatch(piece_of(before), percentile)) {
    RE2::PartialMatch(piece_of(all_before(number, output, 10 * context_size)), heading, &unit);
  } else {
    RE2::PartialMatch(piece_of(before), label, &unit);
  }
  return unit;
}

/// A time in several parts that `value` lies in, or else `value`.
std::string_view whole_time(std::string_view value, std::string_view output) {
  static const RE2 time(
      R"((?:^|[^\w.,])((?:\d+(?:d|h|min|m) ?)+\d+(?:[.,]\d+)?(?:h|min|ms|m|s)|)"
      R"((?:\d+ ?(?:day|hour|hr|minute|min)s?,? (?:and )?)+\d+(?:[.,]\d+)? ?(?:hour|hr|minute|min|second|sec)s?)\b)",
      RE2::Latin1);
  const std::string_view before = text_before(value, output);
  re2::StringPiece rest(value.data() - before.size(),
                        before.size() + value.size() + text_after(value, output).size());
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, time, &found);) {
    if (found.data() <= value.data() && end_of(value) <= end_of(view_of(found))) {
      return view_of(found);
    }
  }
  return value;
}

}  // namespace

std::string_view whole_number(std::string_view value, std::string_view match,
                              std::string_view output) {
  // An apostrophe, or a thin or unbreakable space.
  constexpr auto thousands = R"((?:'|\xC2\xA0|\xE2\x80[\x89\x99\xAF]))";
  static const RE2 start(
      fmt::format(R"((\d+\.?\d*[eE][-+]|(?:\d+{0})*\d+\.|(?:\d+{0})+)$)", thousands), RE2::Latin1);
  static const RE2 rest(
      fmt::format(R"(^(\d*(?:{}\d{{3}})*(?:\.\d+)?(?:[eE][-+]?\d+\b)?))", thousands), RE2::Latin1);
  if (value.empty()) {
    return value;
  }
  const bool goes_back = value.data() == match.data() && is_digit(value.front());
  const bool goes_on = end_of(value) == end_of(match) && is_digit(value.back());
  const std::size_t back = goes_back ? size_of_match(start, text_before(value, output)) : 0;
  const std::size_t on = goes_on ? size_of_match(rest, text_after(value, output)) : 0;
  return whole_time({value.data() - back, end_of(value) + on}, output);
}

Sighting sighting_of(std::string_view number, std::string_view unit, std::string_view match,
                     std::string_view output) {
  static const RE2 comma_before(R"((?:^|[^\d,])\d{1,3}(?:,\d{3})*,$)", RE2::Latin1);
  static const RE2 comma_after(R"(^,\d)", RE2::Latin1);
  const std::string_view before = text_before(number, output);
  const std::string_view after = text_after(number, output);
  // A time in several parts has its units.
  const bool ends_in_unit =
      !number.empty() && std::isalpha(static_cast<unsigned char>(number.back())) != 0;
  const bool short_digits = number.size() <= 3 && std::ranges::all_of(number, is_digit);
  return {
      .text = unit.empty() || (ends_in_unit && unit.data() < end_of(number))
                  ? std::string(number)
                  : fmt::format("{} {}", number, unit),
      .next_word = word_at(after),
      .label_unit = unit_in_label(number, output),
      .cut_at_comma =
          (number.data() <= match.data() && RE2::PartialMatch(piece_of(before), comma_before)) ||
          (end_of(number) == end_of(match) && short_digits && !before.ends_with(',') &&
           RE2::PartialMatch(piece_of(after), comma_after))};
}

}  // namespace culprit::workloads
