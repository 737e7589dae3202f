#pragma once

#include "fit/workspace.hpp"

namespace mtritc::baselines {

/// K = L Lᵀ + R, where L is the Nyström factor on a few hundred landmarks. It holds K's large
/// eigenvalues, so the remainder R, which is positive semi-definite too, has only small ones.
class SplitKernel {
 public:
  /// Borrows K.
  explicit SplitKernel(Workspace& K);

  /// Φ = [L, 1], whose last column is for an intercept.
  [[nodiscard]] const Matrix& features() const { return features_; }
  [[nodiscard]] Index rank() const { return features_.cols() - 1; }

  /// R's diagonal. It is all zero if L leaves nothing but rounding.
  [[nodiscard]] const Vector& remainder_diagonal() const { return diagonal_; }

  /// R V.
  [[nodiscard]] Matrix remainder(const Matrix& V) const;

  /// The B for which K B = L Z + R V. Z's last row, the intercept, is ignored.
  [[nodiscard]] Matrix coefficients(const Matrix& Z, const Matrix& V) const;

 private:
  Workspace& K_;
  Indices landmarks_;
  Matrix factor_;  // L = K(:, landmarks) · factor⁻¹
  Matrix features_;
  Vector diagonal_;
};

}  // namespace mtritc::baselines
