#pragma once

#include <optional>

#include "bases/subspace.hpp"
#include "linalg/dense_reduction.hpp"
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

  [[nodiscard]] Index size() const override { return V_.cols(); }
  bool extend(const Matrix& corrections, const Residuals& residuals) override;
  [[nodiscard]] const Reduced& problem() const override { return problem_; }
  [[nodiscard]] Matrix solutions(const RidgeSystems& systems) const override;
  [[nodiscard]] Residuals residuals(const RidgeSystems& systems) const override;

 private:
  [[nodiscard]] Matrix coordinates(const RidgeSystems& systems) const;

  const KernelOperator& K_;
  const LossOperator& M_;
  const MatrixView& Y_;
  double null_;  // a unit vector with less of K than this is in its null space
  GrowingColumns V_;
  GrowingColumns features_;  // Φ = K V
  GrowingColumns losses_;    // M Φ
  Matrix H_;
  Matrix R_;

  std::optional<DenseReduction> rotation_;
  Reduced problem_;
};

}  // namespace mtritc
