#pragma once

#include "operators/loss_operator.hpp"

namespace mtritc {

/// Explicit features Φ = K V (N × m) for a basis with VᵀKV = I, seen only through products.
class Features {
 public:
  virtual ~Features() = default;

  /// ΦᵀMΦ. Only its lower triangle need be set.
  [[nodiscard]] virtual Matrix loss(const LossOperator& M) const = 0;

  /// Φᵀ C.
  [[nodiscard]] virtual Matrix project(const MatrixView& C) const = 0;

  /// Φ Z.
  [[nodiscard]] virtual Matrix times(const MatrixView& Z) const = 0;

  /// V Z: a row for each centre of the model.
  [[nodiscard]] virtual Matrix coefficients(const MatrixView& Z) const = 0;
};

}  // namespace mtritc
