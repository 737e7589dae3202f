#pragma once

#include "bases/direct.hpp"

namespace mtritc {

/// The span of m landmarks: Φ = K(rows, landmarks) R⁻¹, where RᵀR is the landmarks' own matrix.
/// Φ is computed a block of rows at a time, and never held. Landmarks that depend on the others are
/// left out, and get coefficients of zero.
class NystromFeatures final : public Features {
 public:
  /// Borrows `rows`, which were packed for the same kernel as `landmarks`.
  NystromFeatures(const Gram& landmarks, const Gram::Rows& rows);

  /// With a factor of the landmarks' matrix that was computed before.
  NystromFeatures(const Gram& landmarks, DirectFeatures factored, const Gram::Rows& rows);

  [[nodiscard]] Sums sums(const LossOperator& M, const MatrixView& Y) const override;
  [[nodiscard]] Matrix project(const MatrixView& C) const override;
  [[nodiscard]] Matrix times(const MatrixView& Z) const override;
  [[nodiscard]] Matrix coefficients(const MatrixView& Z) const override;

 private:
  [[nodiscard]] MatrixView R() const { return landmarks_.factor().R.leftCols(pivots_.size()); }
  [[nodiscard]] Eigen::Map<Matrix> kernel_rows(Index first, Index count) const;

  DirectFeatures landmarks_;
  Gram pivots_;  // the independent landmarks, in the factor's order
  const Gram::Rows& rows_;
};

}  // namespace mtritc
