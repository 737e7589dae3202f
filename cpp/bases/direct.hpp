#pragma once

#include <utility>

#include "bases/features.hpp"
#include "kernels/gram.hpp"
#include "linalg/pivoted_cholesky.hpp"

namespace mtritc {

/// The whole of K's range, from its pivoted Cholesky factor: exact, in O(N³).
/// Rows of K that depend on the others get coefficients of zero.
class DirectFeatures final : public Features {
 public:
  explicit DirectFeatures(const Gram& gram);
  explicit DirectFeatures(PivotedCholesky factor) : K_(std::move(factor)) {}

  [[nodiscard]] const PivotedCholesky& factor() const { return K_; }
  [[nodiscard]] Sums sums(const LossOperator& M, const MatrixView& Y) const override;
  [[nodiscard]] Matrix project(const MatrixView& C) const override;
  [[nodiscard]] Matrix times(const MatrixView& Z) const override;
  [[nodiscard]] Matrix coefficients(const MatrixView& Z) const override;

 private:
  /// The lower triangle of ΦᵀMΦ.
  [[nodiscard]] Matrix loss(const LossOperator& M) const;

  PivotedCholesky K_;  // Φ is its transpose, with the rows put back in order
};

}  // namespace mtritc
