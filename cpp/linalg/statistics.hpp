#pragma once

#include "common/matrix.hpp"

namespace mtritc {

struct ColumnStatistics {
  Vector mean;       ///< NaN for a column with no known cell
  Vector deviation;  ///< exactly 0 for a column that is constant but for rounding
};

/// Weighted means and standard deviations of the cells that are not NaN. Rows of weight 0 do not
/// count. Neither a large offset nor huge values cost accuracy.
ColumnStatistics column_statistics(const MatrixView& A, const Vector& weights);

/// The indices of the values from the largest down, with ties in their own order.
Indices descending(const Vector& values);

}  // namespace mtritc
