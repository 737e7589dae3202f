#pragma once

#include "linalg/tridiagonal.hpp"

namespace mtritc {

/// What is left of the data in a basis V with VᵀKV = I. With B = V Z and Φ = K V, the loss and the
/// graph terms of eq. (16) are  total − 2 tr(Rᵀ Z Uᵀ) + tr(U ZᵀHZ Uᵀ),  and tr(BᵀKB) is ‖Z‖².
/// Every basis is rotated so that H is tridiagonal.
struct Reduced {
  Tridiagonal H;     ///< ΦᵀMΦ, m × m and positive definite
  Matrix R;          ///< Φᵀ diag(weights) Y, m × Q
  double total = 0;  ///< the weighted ‖Y‖²

  /// The weighted means that were taken out of Φ and Y for an intercept. Empty if there is none.
  Vector feature_means{};
  Vector target_means{};

  /// The best b in the fit Φ Z Uᵀ + 1 bᵀ, or nothing.
  [[nodiscard]] Vector intercept(const Matrix& Z, const Matrix& U) const {
    if (target_means.size() == 0) return {};
    return target_means - U * (Z.transpose() * feature_means);
  }
};

}  // namespace mtritc
