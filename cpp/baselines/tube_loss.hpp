#pragma once

#include "common/matrix.hpp"

namespace mtritc::baselines {

/// MSVR's loss, ½ Σᵢ costsᵢ max(0, ‖eᵢ‖ − epsilon)², on the rows eᵢ of the residuals E.
struct TubeLoss {
  Vector costs;  ///< 2 C times each row's weight
  double epsilon = 0;

  [[nodiscard]] double value(const Matrix& E) const;

  /// The a for which the gradient is diag(a) E: the weights of reweighted least squares.
  [[nodiscard]] Vector weights(const Matrix& E) const;

  /// The mean eigenvalue of each row's Hessian, from its `weights`.
  [[nodiscard]] Vector curvatures(const Vector& weights, Index targets) const;

  /// The t ≥ 0 that minimises value(E − t D) + slope · t + ½ curvature · t².
  [[nodiscard]] double line_search(const Matrix& E, const Matrix& D, double slope,
                                   double curvature) const;
};

}  // namespace mtritc::baselines
