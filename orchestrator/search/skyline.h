#pragma once

#include <cstddef>
#include <vector>

namespace culprit::search {

/// A symmetric positive definite matrix that stores each row from its first entry to the diagonal.
/// Cholesky factoring fills nothing outside that outline, so long chains stay cheap.
class Skyline {
 public:
  /// `first_column` has an entry for each row.
  explicit Skyline(std::vector<std::size_t> first_column);

  void clear();
  /// Needs column <= row.
  double& at(std::size_t row, std::size_t column) {
    return cells_[diagonal_[row] - (row - column)];
  }

  /// Replaces `right_side` by the solution and the matrix by its factor. Returns ln(determinant).
  double solve(std::vector<double>& right_side);

 private:
  std::vector<std::size_t> first_column_;
  std::vector<std::size_t> diagonal_;
  std::vector<double> cells_;
};

}  // namespace culprit::search
