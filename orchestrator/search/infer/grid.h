#pragma once

#include <cstddef>
#include <vector>

#include "search/stats/numbers.h"

namespace culprit::search {

/// A weight for each cell of a Grid.
using Curve = std::vector<double>;

/// Evenly spaced levels around the measured ones. Wide stretches in which nothing was measured are
/// shortened, so that a step of 1000 times takes no more cells than one of 20%.
class Grid {
 public:
  Grid(std::vector<double> levels, double sigma);

  std::size_t size() const { return size_; }
  double cell() const { return cell_; }  ///< Its width, as a level.

  /// Where a measured level lies, in cells.
  double place(double level) const;
  double level(double place) const;

 private:
  /// From here to the next island, places follow levels.
  struct Island {
    double level = 0;
    double offset = 0;  ///< From the grid's start, as a level.
    double width = 0;
  };
  std::vector<Island> islands_;
  double cell_ = 1;
  std::size_t size_ = 0;
};

/// Moves and widens a curve by a normal amount, given in cells.
void blur(Curve& curve, const Gaussian& by);

/// Scales a curve so that its peak is 1, and returns the log of what the peak was.
double normalise(Curve& curve);

}  // namespace culprit::search
