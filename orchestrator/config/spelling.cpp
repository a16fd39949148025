#include "config/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <numeric>

namespace culprit::config {
namespace {

std::string folded(std::string_view word) {
  std::string text = boost::to_lower_copy(boost::trim_copy(std::string(word)));
  std::ranges::replace(text, '-', '_');
  return text;
}

/// Letters to add, drop, change or swap.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> previous = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> before_previous = previous;
    previous = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before_previous[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

bool same_word(std::string_view a, std::string_view b) { return folded(a) == folded(b); }

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  const std::string typed = folded(word.substr(0, 64));
  const std::size_t too_far = std::max<std::size_t>(typed.size() / 3, 1) + 1;
  const auto distance = [&](const std::string& candidate) {
    const std::string other = folded(candidate.substr(0, 64));
    const bool abbreviated = std::min(typed.size(), other.size()) > 2 &&
                             (typed.starts_with(other) || other.starts_with(typed));
    return std::min(edit_distance(typed, other), abbreviated ? too_far - 1 : too_far);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) {
    return "There are none to choose from.";
  }
  return distance(*nearest) < too_far ? fmt::format(R"(Did you mean "{}"?)", *nearest)
                                      : fmt::format("Choose from: {}.", fmt::join(known, ", "));
}

}  // namespace culprit::config
