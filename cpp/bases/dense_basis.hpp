#pragma once

#include "bases/features.hpp"
#include "bases/reduced.hpp"
#include "linalg/dense_reduction.hpp"

namespace mtritc {

/// The reduced problem on explicit features, in O(m³) once their sums are known.
///
/// With an intercept, the fit is Φ Z Uᵀ + 1 bᵀ, and b has no penalty. Both Laplacians vanish on a
/// constant, so M 1 = w, and the best b is ȳ − U Zᵀ μ, for the weighted means ȳ of Y and μ of Φ.
/// That leaves the same problem on centred features and targets.
class DenseBasis {
 public:
  /// Borrows `features`, and uses up the sums' `square`. Their `targets` are not read.
  DenseBasis(const Features& features, Sums& sums, bool intercept);

  /// How far H was from semi-definite, relative to its norm before centring.
  [[nodiscard]] double indefiniteness() const { return indefiniteness_; }

  [[nodiscard]] Reduced reduce(const TargetSums& targets) const;

  /// B = V Z.
  [[nodiscard]] Matrix coefficients(const MatrixView& Z) const {
    return features_.coefficients(rotation_.rotate_back(Z));
  }

  /// K B = Φ Z.
  [[nodiscard]] Matrix values(const MatrixView& Z) const {
    return features_.times(rotation_.rotate_back(Z));
  }

 private:
  const Features& features_;
  double weight_;
  DenseReduction rotation_;
  Tridiagonal H_;
  Vector feature_means_;  // μ, rotated. Empty without an intercept
  double indefiniteness_ = 0;
};

}  // namespace mtritc
