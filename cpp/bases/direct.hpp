#pragma once

#include "bases/reduced.hpp"
#include "linalg/dense_reduction.hpp"
#include "linalg/pivoted_cholesky.hpp"
#include "operators/loss_operator.hpp"

namespace mtritc {

/// The whole of K's range, from its pivoted Cholesky factor: exact, in O(N³).
class DirectBasis {
 public:
  /// Borrows both.
  DirectBasis(const PivotedCholesky& K, const LossOperator& M);

  [[nodiscard]] Reduced reduce(const MatrixView& Y) const;

  /// B = V Z. Rows of K that depend on the others get zero.
  [[nodiscard]] Matrix coefficients(const MatrixView& Z) const;

  /// K B = Φ Z.
  [[nodiscard]] Matrix values(const MatrixView& Z) const;

 private:
  const PivotedCholesky& K_;
  const LossOperator& M_;
  DenseReduction rotation_;
};

}  // namespace mtritc
