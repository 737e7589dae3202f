#pragma once

#include "kernels/gram.hpp"
#include "operators/loss_operator.hpp"

namespace mtritc {

/// Products with Φ = K(rows, landmarks) R⁻¹.
struct NystromSum {
  Matrix square;     ///< Φᵀ (M's diagonal − λ3 S0) Φ
  Matrix projected;  ///< Φᵀ C
};

/// Both in one pass over the rows, in float64, and with the same bits on any number of threads.
/// RᵀR is the landmarks' own matrix, and R is upper triangular, with its largest pivots first.
/// Each row is a step for the Monitor.
NystromSum nystrom_sum(const Gram& landmarks, const MatrixView& R, const Gram::Rows& rows,
                       const LossOperator& M, const MatrixView& C);

}  // namespace mtritc
