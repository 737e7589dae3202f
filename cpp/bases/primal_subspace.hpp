#pragma once

#include "bases/column_store.hpp"
#include "bases/subspace.hpp"
#include "operators/kernel_operator.hpp"
#include "operators/loss_operator.hpp"

namespace mtritc {

/// The Subspace for many targets: a basis with VᵀKV = I, on which the reduced problem is eq. (16)
/// itself. It need hold only the directions that a fit uses, so its size follows the rank. It
/// cannot see K's null space, and stalls where the residuals lie in that.
class PrimalSubspace final : public Subspace {
 public:
  /// Borrows K and M. `scale` is the mean of K's diagonal. It is empty until it is extended.
  PrimalSubspace(const KernelOperator& K, const LossOperator& M, const MatrixView& Y, double total,
                 double scale);

  bool extend(const Matrix& corrections, const Residuals& residuals) override;
  [[nodiscard]] Matrix solutions(const RidgeSystems& systems) const override;
  [[nodiscard]] Matrix images(const RidgeSystems& systems) const override;
  [[nodiscard]] Residuals residuals(const RidgeSystems& systems) const override;

 private:
  [[nodiscard]] Reduced as_problem(const Tridiagonal& T, const Matrix& right) const override;

  const KernelOperator& K_;
  const LossOperator& M_;
  const MatrixView& Y_;
  double null_;  // a unit vector with less of K than this is in its null space
  ColumnStore V_;
  ColumnStore features_;  // Φ = K V
  ColumnStore losses_;    // M Φ
  double total_;
};

}  // namespace mtritc
