#pragma once

#include "bases/features.hpp"
#include "bases/reduced.hpp"
#include "linalg/dense_reduction.hpp"

namespace mtritc {

/// The reduced problem on explicit features, in O(N m² + m³) once, and O(N m Q) for each Y.
class DenseBasis {
 public:
  /// Borrows both.
  DenseBasis(const Features& features, const LossOperator& M)
      : features_(features), M_(M), rotation_(features.loss(M)) {}

  [[nodiscard]] Reduced reduce(const MatrixView& Y) const {
    const Matrix weighted = M_.weights().asDiagonal() * Y;
    Reduced problem{rotation_.tridiagonal(), rotation_.rotate(features_.project(weighted)),
                    weighted.cwiseProduct(Y).sum()};
    problem.H.make_definite();
    return problem;
  }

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
  const LossOperator& M_;
  DenseReduction rotation_;
};

}  // namespace mtritc
