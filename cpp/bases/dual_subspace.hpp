#pragma once

#include "bases/column_store.hpp"
#include "bases/subspace.hpp"
#include "operators/kernel_operator.hpp"
#include "operators/loss_operator.hpp"

namespace mtritc {

/// The Subspace for few targets. As in Lanczos, V = M W with WᵀMW = I, T = VᵀKV, and W spans all of
/// M⁻¹ diag(weights) Y. So a singular K does no harm, and the reduced objective is a lower bound.
class DualSubspace final : public Subspace {
 public:
  /// Borrows K and M. `tolerance` is for the targets' solve with M, and `slack` for the
  /// corrections'.
  DualSubspace(const KernelOperator& K, const LossOperator& M, const MatrixView& Y, double total,
               double tolerance, double slack);

  bool extend(const Matrix& corrections, const Residuals& residuals) override;
  [[nodiscard]] Matrix solutions(const RidgeSystems& systems) const override;
  [[nodiscard]] Matrix images(const RidgeSystems& systems) const override;
  [[nodiscard]] Residuals residuals(const RidgeSystems& systems) const override;
  bool refine(const RidgeSystems& systems, const Matrix& exact_images) override;

 private:
  bool append(Matrix W);
  [[nodiscard]] Reduced as_problem(const Tridiagonal& T, const Matrix& right) const override;

  const KernelOperator& K_;
  const LossOperator& M_;
  double slack_;
  Matrix targets_;  // M⁻¹ diag(weights) Y
  ColumnStore W_;
  ColumnStore images_;  // K V
  double total_;
};

}  // namespace mtritc
