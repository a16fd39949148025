#include "search/infer/grid.h"

#include <algorithm>
#include <iterator>
#include <numeric>

namespace culprit::search {

Grid::Grid(std::vector<double> levels, double sigma) {
  constexpr double most_cells = 600;
  const double margin = 0.7 + 2 * sigma;
  const double reach = 2.5 + 6 * sigma;
  std::ranges::sort(levels);
  for (const double level : levels) {
    if (islands_.empty()) {
      islands_.push_back({level, margin});
    } else if (const Island last = islands_.back(); level > last.level + last.width + reach) {
      islands_.push_back({level, last.offset + last.width + reach});
    }
    islands_.back().width = level - islands_.back().level;
  }
  const double span = islands_.back().offset + islands_.back().width + margin;
  cell_ = std::max(std::clamp(sigma / 3, 0.1, 0.25), span / most_cells);
  size_ = rounded(span / cell_) + 1;
}

double Grid::place(double level) const {
  const auto next = std::ranges::upper_bound(islands_, level, {}, &Island::level);
  const Island& island = next == islands_.begin() ? *next : *std::prev(next);
  return (island.offset + level - island.level) / cell_;
}

double Grid::level(double place) const {
  const double offset = place * cell_;
  const Island& nearest = *std::ranges::min_element(islands_, {}, [&](const Island& island) {
    return std::max(island.offset - offset, offset - island.offset - island.width);
  });
  return nearest.level + offset - nearest.offset;
}

void blur(Curve& curve, const Gaussian& by) {
  if (std::abs(by.mean) < 0.02 && by.variance < 0.004) {
    return;
  }
  // A bell too narrow for the grid becomes three taps of the same variance.
  std::vector<double> taps{by.variance / 2, 1 - by.variance, by.variance / 2};
  if (by.variance > 0.25) {
    const double radius = std::min(std::ceil(4.5 * std::sqrt(by.variance)), real(curve.size()));
    taps.resize(2 * rounded(radius) + 1);
    for (std::size_t i = 0; i < taps.size(); ++i) {
      taps[i] = std::exp(-square(real(i) - radius) / by.variance / 2);
    }
  }
  const double total = std::reduce(taps.begin(), taps.end());
  const double whole = std::floor(by.mean);
  const double part = by.mean - whole;
  const auto size = std::ssize(curve);
  auto shift = std::lround(whole) - std::ssize(taps) / 2;
  taps.push_back(0);
  Curve result(curve.size());
  double previous = 0;
  for (const double tap : taps) {
    const double weight = (tap * (1 - part) + previous * part) / total;
    const auto first = std::clamp<std::ptrdiff_t>(shift, 0, size);
    const auto end = std::clamp<std::ptrdiff_t>(size + shift, 0, size);
    if (weight > 0 && first < end) {
      std::transform(result.begin() + first, result.begin() + end, curve.begin() + (first - shift),
                     result.begin() + first,
                     [weight](double sum, double x) { return sum + weight * x; });
    }
    previous = tap;
    ++shift;
  }
  curve = std::move(result);
}

double normalise(Curve& curve) {
  // The floor keeps products clear of zero and of slow subnormal numbers.
  constexpr double floor = 1e-60;
  const double factor = 1 / std::max(std::ranges::max(curve), 1e-300);
  for (double& weight : curve) {
    weight = weight * factor + floor;
  }
  return -std::log(factor);
}

}  // namespace culprit::search
