#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>
#include <sstream>
#include <vector>

#include "fixture.h"

namespace culprit::history {
namespace {

/// A random graph with octopus merges, several roots and, for odd seeds, shuffled dates.
class RandomGraph : public HistoryTest, public ::testing::WithParamInterface<unsigned> {
 protected:
  static constexpr std::size_t size = 40;

  RandomGraph() {
    std::mt19937 random(GetParam());
    std::string stream;
    for (std::size_t node = 0; node < size; ++node) {
      stream += fmt::format(
          "commit refs/heads/n{0:02}\nmark :{1}\ncommitter T <t@example.org> {2} +0000\n"
          "data <<END\n{0}\nEND\n",
          node, node + 1, 1000 + (GetParam() % 2 == 1 ? random() % 50 : node));
      ancestors[node] = {node};
      for (auto count = random() % 20 == 0 ? 0 : 1 + random() % 3; node > 0 && count > 0; --count) {
        const std::size_t parent = node - 1 - random() % std::min<std::size_t>(node, 8);
        if (std::ranges::count(parents[node], parent) == 0) {
          stream += fmt::format("{} :{}\n", parents[node].empty() ? "from" : "merge", parent + 1);
          parents[node].push_back(parent);
          ancestors[node].insert(ancestors[parent].begin(), ancestors[parent].end());
        }
      }
    }
    repo.git({"fast-import", "--quiet"}, stream);
    std::istringstream hashes(repo.git({"for-each-ref", "--format=%(objectname)"}));
    for (std::string hash; hashes >> hash;) {
      ids.push_back(id(hash));
    }
  }

  std::vector<model::CommitId> path_by_definition(std::size_t ancestor, std::size_t node) const {
    std::vector<model::CommitId> path{ids[node]};
    while (node != ancestor) {
      node = *std::ranges::find_if(
          parents[node], [&](std::size_t parent) { return ancestors[parent].contains(ancestor); });
      path.insert(path.begin(), ids[node]);
    }
    return path;
  }

  /// The common ancestors that are no ancestor of another.
  std::set<model::CommitId> best_bases(std::size_t one, std::size_t other) const {
    std::set<model::CommitId> best;
    for (const std::size_t node : ancestors[one]) {
      if (ancestors[other].contains(node)) {
        for (const std::size_t older : ancestors[node]) {
          best.erase(ids[older]);
        }
        best.insert(ids[node]);
      }
    }
    return best;
  }

  std::vector<std::vector<std::size_t>> parents{size};
  std::vector<std::set<std::size_t>> ancestors{size};
  std::vector<model::CommitId> ids;
};

TEST_P(RandomGraph, PathsTakeTheFirstParentThatLeadsThere) {
  const Repository repository = open();
  for (std::size_t pair = 0; pair < size * size; ++pair) {
    const std::size_t older = pair / size;
    const std::size_t node = pair % size;
    ASSERT_EQ(repository.is_ancestor(ids[older], ids[node]), ancestors[node].contains(older));
    if (ancestors[node].contains(older)) {
      ASSERT_EQ(repository.path(ids[older], ids[node]), path_by_definition(older, node));
    }
  }
}

TEST_P(RandomGraph, PathsWithoutAnAncestorFollowFirstParents) {
  std::vector<model::CommitId> expected{ids.back()};
  for (std::size_t node = size - 1; !parents[node].empty(); node = parents[node].front()) {
    expected.insert(expected.begin(), ids[parents[node].front()]);
  }
  EXPECT_EQ(open().path(std::nullopt, ids.back()), expected);
}

TEST_P(RandomGraph, MergeBasesAreBest) {
  const Repository repository = open();
  for (std::size_t pair = 0; pair < size * size; ++pair) {
    const auto base = repository.merge_base(ids[pair / size], ids[pair % size]);
    const std::set<model::CommitId> best = best_bases(pair / size, pair % size);
    ASSERT_TRUE(base ? best.contains(*base) : best.empty()) << pair;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph, ::testing::Range(0U, 8U));

}  // namespace
}  // namespace culprit::history
