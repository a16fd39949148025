#include "narrow/reduction.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

namespace culprit::narrow {
namespace {

/// The lowest number above `fails` for which `holds`, given that it does for `known`.
std::size_t first_that(std::size_t fails, std::size_t known,
                       const std::function<bool(std::size_t)>& holds) {
  while (known - fails > 1) {
    const std::size_t middle = std::midpoint(fails, known);
    (holds(middle) ? known : fails) = middle;
  }
  return known;
}

Selection without(const Selection& all, const Selection& some) {
  Selection rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

class Reducer {
 public:
  Reducer(std::size_t count, const SelectionTest& test)
      : count_(count),
        test_(test),
        known_{{first_indexes(count), Outcome::Carries}, {Selection(), Outcome::Lacks}} {}

  Selection reduce() {
    Selection needed = by_halving();
    while (const auto fewer = part_of(needed)) {
      needed = *fewer;
    }
    return needed;
  }

 private:
  Outcome outcome_of(const Selection& selection) {
    const auto known = known_.find(selection);
    return known != known_.end() ? known->second : known_[selection] = test_(selection);
  }

  bool carries(const Selection& selection) { return outcome_of(selection) == Outcome::Carries; }

  /// The last of the fewest first parts that carry the step is needed. With it held, the same is
  /// asked of the parts before it. This also finds what a part needs in order to build.
  Selection by_halving() {
    Selection needed;
    const auto carried_with_first = [&](std::size_t first) {
      Selection selection = first_indexes(first);
      selection.insert(selection.end(), needed.begin(), needed.end());
      return carries(selection);
    };
    for (std::size_t left = count_; left > 0 && !carries(needed);) {
      // Parts that need each other are often neighbours, and then come for one try each.
      const bool in_a_row = needed.size() >= 2 && needed[0] + 1 == needed[1];
      if (!in_a_row || carried_with_first(left - 1)) {
        left = first_that(0, in_a_row ? left - 1 : left, carried_with_first);
      }
      needed.insert(needed.begin(), --left);
    }
    return needed;
  }

  /// Halving also keeps parts that have only to be there for each other's sake. Delta debugging
  /// takes them out: it tries ever smaller pieces, alone and left out.
  std::optional<Selection> part_of(const Selection& needed) {
    for (std::size_t size = needed.size(); size > 1;) {
      size = (size + 1) / 2;
      for (const bool alone : {true, false}) {
        for (auto first = needed.begin(); first != needed.end();) {
          const auto last =
              std::ranges::next(first, static_cast<std::ptrdiff_t>(size), needed.end());
          const Selection piece(std::exchange(first, last), last);
          if (Selection fewer = alone ? piece : without(needed, piece); carries(fewer)) {
            return fewer;
          }
        }
      }
    }
    return without_a_pair(needed);
  }

  /// Two that build only together can only be left out together.
  std::optional<Selection> without_a_pair(const Selection& needed) {
    constexpr std::size_t most_paired = 6;
    Selection bound;
    std::ranges::copy_if(needed, std::back_inserter(bound), [&](std::size_t part) {
      return outcome_of(without(needed, {part})) == Outcome::Untestable;
    });
    for (std::size_t one = 0; bound.size() <= most_paired && one < bound.size(); ++one) {
      for (std::size_t other = one + 1; other < bound.size(); ++other) {
        if (Selection fewer = without(needed, {bound[one], bound[other]}); carries(fewer)) {
          return fewer;
        }
      }
    }
    return std::nullopt;
  }

  std::size_t count_;
  const SelectionTest& test_;
  std::map<Selection, Outcome> known_;
};

}  // namespace

Selection first_indexes(std::size_t count) {
  Selection indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  return indexes;
}

Selection fewest_needed(std::size_t count, const SelectionTest& test) {
  return Reducer(count, test).reduce();
}

Stretch where_it_arrives(Stretch known, const std::function<Outcome(std::size_t)>& test) {
  // Each try narrows `known`, unless it is untestable. The next then lies halfway between the
  // untestable places and an end, so that their edges are found as a step would be.
  std::optional<std::pair<std::size_t, std::size_t>> broken;
  while (true) {
    if (broken && (broken->second < known.lacks || known.carries < broken->first)) {
      broken.reset();
    }
    Stretch gap = known;
    if (broken) {
      gap = known.carries - broken->second > 1 ? Stretch{broken->second, known.carries}
                                               : Stretch{known.lacks, broken->first};
    }
    if (gap.carries - gap.lacks <= 1) {
      return known;
    }
    const std::size_t middle = std::midpoint(gap.lacks, gap.carries);
    const Outcome outcome = test(middle);
    if (outcome == Outcome::Untestable) {
      const auto [first, last] = broken.value_or(std::pair(middle, middle));
      broken = {std::min(first, middle), std::max(last, middle)};
    } else {
      (outcome == Outcome::Carries ? known.carries : known.lacks) = middle;
    }
  }
}

}  // namespace culprit::narrow
