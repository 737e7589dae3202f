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

  [[nodiscard]] Matrix loss(const LossOperator& M) const override;
  [[nodiscard]] Matrix project(const MatrixView& C) const override;
  [[nodiscard]] Matrix times(const MatrixView& Z) const override;
  [[nodiscard]] Matrix coefficients(const MatrixView& Z) const override;

  /// The part of `loss` that is a sum over rows and edges: without the target graph's thin product.
  [[nodiscard]] Matrix sparse_loss(const LossOperator& M) const;

 private:
  [[nodiscard]] MatrixView R() const { return landmarks_.factor().R.leftCols(pivots_.size()); }
  [[nodiscard]] Eigen::Map<Matrix> kernel_rows(const Gram::Rows& rows, Index first,
                                               Index count) const;
  void add_neighbors(const Graph& graph, Index first, MatrixSlot sums) const;
  void whiten_head(MatrixSlot block) const;

  DirectFeatures landmarks_;
  Gram pivots_;  // the independent landmarks, in the factor's order
  const Gram::Rows& rows_;
  Index head_ = 0;  // how many of them are taken out of each block before it is summed
};

}  // namespace mtritc
