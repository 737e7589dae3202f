#pragma once

#include "common/matrix.hpp"

namespace mtritc {

/// K(order, order) = Rᵀ R but for rounding, where R is upper trapezoidal with rank(K) rows.
struct PivotedCholesky {
  Matrix R;
  Indices order;

  [[nodiscard]] Index rank() const { return R.rows(); }
  [[nodiscard]] Indices pivots() const { return {order.begin(), order.begin() + rank()}; }

  /// A solution of K X = B. Rows that depend on the others are zero.
  [[nodiscard]] Matrix solve(const MatrixView& B) const;
};

/// Factors a positive semi-definite K, of which only the upper triangle is read.
/// Throws std::invalid_argument if it meets a clearly negative pivot.
PivotedCholesky pivoted_cholesky(Matrix K);

}  // namespace mtritc
