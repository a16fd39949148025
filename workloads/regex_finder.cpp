#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <stdexcept>

#include "workloads/failed_rows.h"
#include "workloads/finder.h"
#include "workloads/number_in_text.h"
#include "workloads/re2_text.h"
#include "workloads/surroundings.h"

namespace culprit::workloads {
namespace {

/// A compiled pattern and the groups that matter in it.
class FigurePattern {
 public:
  explicit FigurePattern(const std::string& pattern) : regex_("(?m)" + pattern, RE2::Quiet) {
    if (!regex_.ok()) {
      throw std::invalid_argument(fmt::format(
          "not a valid pattern ({}). Use RE2's syntax, which has no look-around or back-references",
          RE2(pattern, RE2::Quiet).error()));
    }
    if (regex_.NumberOfCapturingGroups() == 0) {
      throw std::invalid_argument(
          "the pattern has no group. Put brackets around the number, as in 'score: ([0-9.]+)'");
    }
    const auto& named = regex_.NamedCapturingGroups();
    if (named.contains("value")) {
      value_ = named.at("value");
    } else if (regex_.NumberOfCapturingGroups() > 1) {
      unit_ = 2;
    }
    if (named.contains("unit")) {
      unit_ = named.at("unit");
    }
  }

  Sightings operator()(std::string_view printed) const {
    const FailedRows failed(printed);
    const std::string_view output = failed.text();
    Sightings found{.hint = failed.first()};
    const int count = std::max(value_, unit_) + 1;
    std::vector<re2::StringPiece> groups(count);
    const auto end_of = [&](std::string_view part) {
      return static_cast<std::size_t>(part.data() - output.data()) + part.size();
    };
    Surroundings surroundings(output);
    std::size_t from = 0;
    while (from < output.size() && regex_.Match(piece_of(output), from, output.size(),
                                                RE2::UNANCHORED, groups.data(), count)) {
      const std::string_view match = view_of(groups[0]);
      from = std::max(from + 1, end_of(match));
      if (groups[value_].data() == nullptr || match.empty()) {
        continue;
      }
      const std::string_view number = whole_number(view_of(groups[value_]), match, output);
      Sighting seen = sighting_of(number, unit_group(groups, number), match, output);
      surroundings.describe(seen, number, match);
      seen.failure = failed.at(end_of(number));
      found.all.push_back(std::move(seen));
      // Past the rest of the number too, or "1.5" would match '(\d+)' twice.
      from = std::max(from, end_of(number));
    }
    return found;
  }

 private:
  /// A second group inside the number, as in '(\d+(\.\d+)?)', is no unit.
  std::string_view unit_group(const std::vector<re2::StringPiece>& groups,
                              std::string_view number) const {
    const std::string_view unit = view_of(groups[unit_]);
    const bool inside = unit.data() >= number.data() && unit.data() < number.data() + number.size();
    const bool is_unit = unit_ != 0 && !unit.empty() && !inside &&
                         std::isdigit(static_cast<unsigned char>(unit.front())) == 0;
    return is_unit ? unit : std::string_view();
  }

  RE2 regex_;
  int value_ = 1;
  int unit_ = 0;  ///< 0 for none.
};

}  // namespace

Finder regex_finder(const std::string& pattern) {
  return [compiled = std::make_shared<const FigurePattern>(pattern)](std::string_view output) {
    return (*compiled)(output);
  };
}

}  // namespace culprit::workloads
