#pragma once

#include <utility>

#include "operators/loss_operator.hpp"

namespace mtritc {

/// The sums over rows that depend on the targets. w is the rows' weights.
struct TargetSums {
  /// `projected` is R, which only the features can compute.
  static TargetSums of(const MatrixView& Y, const Vector& w, Matrix projected) {
    return {std::move(projected), Y.transpose() * w, w.dot(Y.rowwise().squaredNorm())};
  }

  Matrix R;          ///< Φᵀ diag(w) Y
  Vector sum;        ///< Yᵀ w
  double total = 0;  ///< the weighted ‖Y‖²
};

/// All that a fit needs of the rows. Those of several partitions add up, member by member.
/// H = ΦᵀMΦ = square − thin · thinᵀ.
struct Sums {
  Matrix square;       ///< m × m. Only its lower triangle need be set
  Matrix thin;         ///< Φᵀ times the target graph's factor, unless `square` has that part
  Vector feature_sum;  ///< Φᵀ w
  double weight = 0;   ///< Σ w
  TargetSums targets;
};

/// Explicit features Φ = K V (N × m) for a basis with VᵀKV = I, seen only through products.
class Features {
 public:
  virtual ~Features() = default;

  [[nodiscard]] virtual Sums sums(const LossOperator& M, const MatrixView& Y) const = 0;

  /// Φᵀ C.
  [[nodiscard]] virtual Matrix project(const MatrixView& C) const = 0;

  /// Φ Z.
  [[nodiscard]] virtual Matrix times(const MatrixView& Z) const = 0;

  /// V Z: a row for each centre of the model.
  [[nodiscard]] virtual Matrix coefficients(const MatrixView& Z) const = 0;
};

}  // namespace mtritc
