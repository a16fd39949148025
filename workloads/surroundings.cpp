#include "workloads/surroundings.h"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/re2_text.h"

namespace culprit::workloads {
namespace {

/// How far from a number its line is read, and how much of a heading.
constexpr std::size_t reach = 200;

const RE2& unit_word() {
  static const std::string time =
      R"((?:[pnum]|\xC2\xB5|\xCE\xBC)s(?:ecs?)?|(?i:(?:nano|micro|milli)?sec(?:ond)?s?|minutes|hours))";
  // A lone letter is a unit only in brackets, as in "time [s]" or "(time in s)".
  static const RE2 word(
      fmt::format(R"((\d[ \t]*|^|[^A-Za-z/\x80-\xFF])([A-Za-z]*/(?:{0}|s|min|h|op|it)|{0}|)"
                  R"([kKMGT]i?(?:B|Bytes|bits?)|[kKMG]?[bB]ps|bytes|[kKMG]ops)(?:$|[^A-Za-z/])|)"
                  R"((?:[(\[]|\bin )([smhBkKMG%]|min)[)\]])",
                  time),
      RE2::Latin1);
  return word;
}

std::string row_label(std::string_view before) {
  // Whole numbers are other figures, times of day or counts of samples; "cpu3" is a name.
  static const RE2 number(R"(\b\d[\w.,]*(?: ?[A-Za-z/%\xB5\xBC\xC2\xCE]{1,6}\b)?|[\s\W]+)",
                          RE2::Latin1);
  std::string label(before);
  RE2::GlobalReplace(&label, number, "");
  return label;
}

}  // namespace

std::vector<std::string> free_units_in(std::string_view text) {
  std::vector<std::string> units;
  re2::StringPiece rest = piece_of(text);
  for (std::string lead, word, letter;
       RE2::FindAndConsume(&rest, unit_word(), &lead, &word, &letter);) {
    if (lead.empty() || lead.front() < '0' || lead.front() > '9') {
      units.push_back(word + letter);
    }
  }
  return units;
}

void Surroundings::read_headings_before(std::size_t line_start) {
  static const RE2 own_figure(R"([ \t:=,]\d[\d.,]*[ \t,]*$|[:=][ \t]*\d)", RE2::Latin1);
  while (read_until_ < line_start) {
    const std::size_t end = std::min(output_.find('\n', read_until_), line_start);
    const std::string_view line = output_.substr(read_until_, std::min(end - read_until_, reach));
    if (!free_units_in(line).empty() && !RE2::PartialMatch(piece_of(line), own_figure)) {
      heading_ = line;
    }
    read_until_ = end + 1;
  }
}

void Surroundings::describe(Sighting& seen, std::string_view number, std::string_view match) {
  static const RE2 margin(R"(^\s*(?:\xC2\xB1|\+/?-)\s*[\d.,]+)", RE2::Latin1);
  static const RE2 digits_before(R"(\d[ \t]+$)", RE2::Latin1);
  static const RE2 digits_after(R"(^[ \t]+\d)", RE2::Latin1);
  const auto start = static_cast<std::size_t>(number.data() - output_.data());
  std::string_view before = output_.substr(0, start).substr(start - std::min(start, reach));
  before.remove_prefix(before.rfind('\n') + 1);
  std::string_view after = output_.substr(start + number.size(), reach);
  after = after.substr(0, after.find('\n'));
  read_headings_before(start - before.size());

  seen.row = row_label(before);
  seen.quote =
      fmt::format("{}{}{}{}{}", heading_, heading_.empty() ? "" : " ... ", before, number, after);
  std::string rest(after);
  RE2::Replace(&rest, margin, "");
  seen.hints = free_units_in(fmt::format("{}\n|{}|{}", heading_, before, rest));
  // A blank may set off thousands, and the pattern then catches only a part.
  seen.beside_digits =
      (number.data() <= match.data() && RE2::PartialMatch(piece_of(before), digits_before)) ||
      (number.data() + number.size() >= match.data() + match.size() &&
       RE2::PartialMatch(piece_of(after), digits_after));
}

}  // namespace culprit::workloads
