#include "narrow/reduction.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <random>
#include <set>

namespace culprit::narrow {
namespace {

/// A step that needs all of `causes`, among parts of which some build only with others.
struct Commit {
  std::size_t parts = 0;
  Selection causes;
  std::vector<std::pair<std::size_t, std::size_t>> needs;
  std::vector<Selection> tried;

  Outcome outcome_of(const Selection& selection) const {
    const auto has = [&](std::size_t part) { return std::ranges::binary_search(selection, part); };
    for (const auto& [part, needed] : needs) {
      if (has(part) && !has(needed)) {
        return Outcome::Untestable;
      }
    }
    return std::ranges::all_of(causes, has) ? Outcome::Carries : Outcome::Lacks;
  }

  Selection reduce() {
    return fewest_needed(parts, [&](const Selection& selection) {
      tried.push_back(selection);
      return outcome_of(selection);
    });
  }
};

TEST(FewestNeeded, FindsOnePartByHalving) {
  for (const std::size_t parts : {1, 2, 3, 41, 128}) {
    for (std::size_t cause = 0; cause < parts; ++cause) {
      Commit commit{parts, {cause}};
      EXPECT_EQ(commit.reduce(), commit.causes);
      EXPECT_LE(commit.tried.size(), std::bit_width(parts - 1) + 1);
    }
  }
}

TEST(FewestNeeded, FindsTwoThatAreSlowOnlyTogether) {
  for (std::size_t one = 0; one < 32; ++one) {
    for (std::size_t other = one + 1; other < 32; ++other) {
      Commit commit{32, {one, other}};
      EXPECT_EQ(commit.reduce(), commit.causes);
      EXPECT_LE(commit.tried.size(), 13U);
    }
  }
}

TEST(FewestNeeded, LeavesOutWhatBuildsOnlyTogetherAroundTheCause) {
  EXPECT_EQ((Commit{20, {9}, {{0, 19}, {19, 0}}}.reduce()), Selection({9}));
  EXPECT_EQ((Commit{20, {7, 9}, {{0, 19}, {19, 0}}}.reduce()), Selection({7, 9}));
  EXPECT_EQ((Commit{20, {9}, {{9, 15}}}.reduce()), Selection({9, 15}));
}

TEST(FewestNeeded, TakesAFewTriesAPartWhereNothingBuildsWithoutAllTheRest) {
  Commit commit{40, {3}};
  for (std::size_t part = 0; part < commit.parts; ++part) {
    commit.needs.emplace_back(part, (part + 1) % commit.parts);
  }
  EXPECT_EQ(commit.reduce().size(), commit.parts);
  EXPECT_LE(commit.tried.size(), 6 * commit.parts);
}

TEST(FewestNeeded, AlwaysCarriesTheStepWithNoPartToSpare) {
  std::mt19937 random(1);  // NOLINT(*-seed): the test has to repeat.
  for (int round = 0; round < 500; ++round) {
    Commit commit{2 + random() % 30};
    for (auto causes = 1 + random() % 3; causes > 0; --causes) {
      commit.causes.push_back(random() % commit.parts);
    }
    for (auto needs = random() % 6; needs > 0; --needs) {
      const std::size_t part = random() % commit.parts;
      commit.needs.emplace_back(part, random() % commit.parts);
    }
    const Selection found = commit.reduce();
    ASSERT_EQ(commit.outcome_of(found), Outcome::Carries);
    for (const std::size_t part : found) {
      Selection fewer = found;
      std::erase(fewer, part);
      ASSERT_NE(commit.outcome_of(fewer), Outcome::Carries);
    }
    ASSERT_EQ(std::set(commit.tried.begin(), commit.tried.end()).size(), commit.tried.size());
  }
}

TEST(WhereItArrives, StopsAtTheEdgesOfWhatCannotBeTested) {
  constexpr std::size_t last = 24;
  for (std::size_t step = 1; step <= last; ++step) {
    for (std::size_t first = 1; first < last; ++first) {
      for (std::size_t end = first; end <= last; ++end) {
        std::size_t tries = 0;
        const Stretch found = where_it_arrives({0, last}, [&](std::size_t place) {
          ++tries;
          const Outcome built = place >= step ? Outcome::Carries : Outcome::Lacks;
          return first <= place && place < end ? Outcome::Untestable : built;
        });
        const bool hidden = first <= step && step <= end;
        ASSERT_EQ(found, (hidden ? Stretch{first - 1, end} : Stretch{step - 1, step}));
        ASSERT_LE(tries, 10U);
      }
    }
  }
}

}  // namespace
}  // namespace culprit::narrow
