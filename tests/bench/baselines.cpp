#include "bench/baselines.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "search/stats/numbers.h"

namespace culprit::bench {
namespace {

using search::real;
using Values = std::vector<double>;

/// Builds each commit once and keeps its values, sorted.
class Notebook {
 public:
  explicit Notebook(World& world) : world_(&world) {}

  const Values& measure(std::size_t commit, std::size_t count = 1) {
    usable(commit);
    Values& values = values_[commit];
    while (values.size() < count) {
      if (const auto value = world_->run(commit)) {
        values.insert(std::ranges::upper_bound(values, *value), *value);
      }
    }
    return values;
  }

  /// The midpoint, or the first commit that builds at doubling distances from it, or any.
  std::optional<std::size_t> middle(std::size_t low, std::size_t high) {
    const std::size_t centre = (low + high + 1) / 2;
    const auto serves = [&](std::size_t commit) {
      return low < commit && commit < high && usable(commit);
    };
    for (std::size_t hop = 0; hop < high - low; hop = std::max<std::size_t>(2 * hop, 1)) {
      for (const std::size_t commit : {centre + hop, centre - std::min(hop, centre)}) {
        if (serves(commit)) {
          return commit;
        }
      }
    }
    for (std::size_t commit = low + 1; commit < high; ++commit) {
      if (serves(commit)) {
        return commit;
      }
    }
    return std::nullopt;
  }

 private:
  bool usable(std::size_t commit) {
    if (!builds_.contains(commit)) {
      builds_[commit] = world_->build(commit);
    }
    return builds_[commit];
  }

  World* world_;
  std::map<std::size_t, bool> builds_;
  std::map<std::size_t, Values> values_;
};

double count_below(const Values& values, double x) {
  return static_cast<double>(std::ranges::lower_bound(values, x) - values.begin());
}
double count_up_to(const Values& values, double x) {
  return static_cast<double>(std::ranges::upper_bound(values, x) - values.begin());
}

/// Mann and Whitney's p-value, by the normal approximation with ties.
double rank_test(const Values& a, const Values& b, const Values& pooled) {
  double wins = 0;
  for (const double x : a) {
    wins += (count_below(b, x) + count_up_to(b, x)) / 2;
  }
  double tied = 0;
  for (const double x : pooled) {
    tied += search::square(count_up_to(pooled, x) - count_below(pooled, x)) - 1;
  }
  const double n = real(pooled.size());
  const double pairs = real(a.size() * b.size());
  const double variance = (1 - tied / (n * n * n - n)) * pairs * (n + 1) / 12;
  return variance > 0
             ? std::min(std::erfc((std::abs(wins - pairs / 2) - 0.5) / std::sqrt(2 * variance)),
                        1.0)
             : 1;
}

/// Kolmogorov and Smirnov's p-value.
double distribution_test(const Values& a, const Values& b, const Values& pooled) {
  double gap = 0;
  for (const double x : pooled) {
    gap = std::max(
        gap, std::abs(count_up_to(a, x) / real(a.size()) - count_up_to(b, x) / real(b.size())));
  }
  const double size = std::sqrt(real(a.size() * b.size()) / real(pooled.size()));
  const double x = (size + 0.12 + 0.11 / size) * gap;
  double sum = 0;
  for (int k = 1; k < 40; ++k) {
    sum += (k % 2 == 1 ? 2 : -2) * std::exp(-2 * search::square(k * x));
  }
  return x < 0.2 ? 1 : std::min(sum, 1.0);
}

/// Pinpoint's p-value above which two samples count as the same, by the wanted effect in tenths of
/// an interquartile range and the runs of each: 10, 20, 40, 80 or 160.
double same_above(double tenths, std::size_t pooled_runs) {
  static const std::vector<Values> table{{.9699, .9893, .9578, .8152, .2380},
                                         {.9699, .9677, .8286, .3004},
                                         {.9699, .9246, .5223, .0642},
                                         {.9699, .7972, .2542},
                                         {.9699, .5793, .0791},
                                         {.8502, .3235},
                                         {.7338, .1806},
                                         {.5708, .0859},
                                         {.4274},
                                         {.2731},
                                         {.1859},
                                         {.1213},
                                         {.0757}};
  const auto row = static_cast<std::size_t>(std::clamp(tenths, 3.0, 40.0)) - 3;
  const auto column = static_cast<std::size_t>(std::log2(real(pooled_runs) / 20));
  return row < table.size() && column < table[row].size() ? table[row][column] : 0;
}

bool pinpoint_differs(Notebook& notebook, const Bracket& range, double ignore_under) {
  const Values& a = notebook.measure(range.first);
  const Values& b = notebook.measure(range.second);
  const auto mean = [](const Values& values) {
    return std::reduce(values.begin(), values.end()) / real(values.size());
  };
  while (true) {
    const double wanted = 0.05 * search::median(a);
    if (std::abs(mean(a) - mean(b)) < ignore_under * wanted) {
      return false;
    }
    Values pooled(a.size() + b.size());
    std::ranges::merge(a, b, pooled.begin());
    const double p = std::min(rank_test(a, b, pooled), distribution_test(a, b, pooled));
    if (p <= 0.05) {
      return true;
    }
    const double spread =
        std::max(pooled[3 * pooled.size() / 4] - pooled[pooled.size() / 4], 1e-300);
    if (p > same_above(10 * wanted / spread, pooled.size()) ||
        std::min(a.size(), b.size()) >= 160) {
      return false;
    }
    const std::size_t count = std::max(a.size(), b.size()) * (a.size() == b.size() ? 2 : 1);
    notebook.measure(range.first, count);
    notebook.measure(range.second, count);
  }
}

Answer pinpoint_ignoring(World& world, double ignore_under) {
  Notebook notebook(world);
  Answer answer;
  std::deque<Bracket> open{{0, world.scenario().commits}};
  notebook.measure(0, 10);
  notebook.measure(world.scenario().commits, 10);
  for (; !open.empty() && world.builds() < 200; open.pop_front()) {
    const auto [low, high] = open.front();
    if (!pinpoint_differs(notebook, open.front(), ignore_under)) {
      continue;
    }
    const double change =
        std::log(search::median(notebook.measure(high)) / search::median(notebook.measure(low)));
    if (const auto middle = notebook.middle(low, high)) {
      notebook.measure(*middle, notebook.measure(low).size());
      open.emplace_back(low, *middle);
      open.emplace_back(*middle, high);
    } else if (std::abs(change) >= 0.7 * std::log(1.05)) {
      answer.emplace_back(low, high);
    }
  }
  return answer;
}

}  // namespace

Answer pinpoint(World& world) { return pinpoint_ignoring(world, 0.1); }

Answer tuned_pinpoint(World& world) { return pinpoint_ignoring(world, 0.5); }

Answer told_halving(World& world) {
  Notebook notebook(world);
  Answer answer;
  for (std::deque<Bracket> open{{0, world.scenario().commits}}; !open.empty(); open.pop_front()) {
    const auto [low, high] = open.front();
    notebook.measure(low);
    notebook.measure(high);
    if (!world.holds_step(open.front())) {
      continue;
    }
    if (const auto middle = notebook.middle(low, high)) {
      open.emplace_back(low, *middle);
      open.emplace_back(*middle, high);
    } else {
      answer.emplace_back(low, high);
    }
  }
  return answer;
}

}  // namespace culprit::bench
