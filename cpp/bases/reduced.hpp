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
};

}  // namespace mtritc
