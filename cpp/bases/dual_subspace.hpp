#pragma once

#include <optional>

#include "bases/subspace.hpp"
#include "linalg/dense_reduction.hpp"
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

  [[nodiscard]] Index size() const override { return W_.cols(); }
  bool extend(const Matrix& corrections, const Residuals& residuals) override;
  [[nodiscard]] const Reduced& problem() const override { return problem_; }
  [[nodiscard]] double shift() const override { return shift_; }
  [[nodiscard]] Matrix solutions(const RidgeSystems& systems) const override;
  [[nodiscard]] Residuals residuals(const RidgeSystems& systems) const override;
  bool refine(const RidgeSystems& systems, const Matrix& exact_residuals) override;

 private:
  bool append(Matrix W);
  void reduce();
  [[nodiscard]] Matrix coordinates(const RidgeSystems& systems) const;

  const KernelOperator& K_;
  const LossOperator& M_;
  double slack_;
  Matrix targets_;  // M⁻¹ diag(weights) Y, and what `refine` has added
  GrowingColumns W_;
  GrowingColumns images_;  // K V
  Matrix T_;               // as it was computed: rounding leaves it not quite symmetric
  Matrix G_;               // Vᵀ targets

  std::optional<DenseReduction> rotation_;
  Tridiagonal rotated_t_;
  double shift_ = 0;
  Matrix rotated_g_;
  Reduced problem_;
};

}  // namespace mtritc
