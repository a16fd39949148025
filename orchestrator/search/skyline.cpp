#include "search/skyline.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace culprit::search {

Skyline::Skyline(std::vector<std::size_t> first_column) : first_column_(std::move(first_column)) {
  std::size_t size = 0;
  for (std::size_t row = 0; row < first_column_.size(); ++row) {
    size += row - first_column_[row] + 1;
    diagonal_.push_back(size - 1);
  }
  cells_.resize(size);
}

void Skyline::clear() { std::ranges::fill(cells_, 0); }

double Skyline::solve(std::vector<double>& right_side) {
  const std::size_t rows = diagonal_.size();
  std::vector<double> inverse(rows);
  double log_determinant = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t first = first_column_[row];
    for (std::size_t column = first; column <= row; ++column) {
      const std::size_t from = std::max(first, first_column_[column]);
      double& cell = at(row, column);
      const std::size_t pivot_row = column;
      cell -= std::transform_reduce(&at(row, from), &cell, &at(pivot_row, from), 0.0);
      cell = column < row ? cell * inverse[column] : std::sqrt(std::max(cell, 1e-12));
    }
    inverse[row] = 1 / at(row, row);
    log_determinant += 2 * std::log(at(row, row));
    right_side[row] -=
        std::transform_reduce(&at(row, first), &at(row, row), &right_side[first], 0.0);
    right_side[row] *= inverse[row];
  }
  for (std::size_t row = rows; row-- > 0;) {
    right_side[row] *= inverse[row];
    for (std::size_t column = first_column_[row]; column < row; ++column) {
      right_side[column] -= at(row, column) * right_side[row];
    }
  }
  return log_determinant;
}

}  // namespace culprit::search
