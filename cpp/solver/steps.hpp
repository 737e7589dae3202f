// The steps of one round on the reduced problem. Equation numbers are He and Sun's (2024).
#pragma once

#include "bases/reduced.hpp"
#include "linalg/products.hpp"
#include "solver/penalty.hpp"

namespace mtritc {

/// All that the U-step and the objective need to know of Z.
struct Moments {
  Matrix cross;  ///< RᵀZ, Q × k
  Matrix loss;   ///< ZᵀHZ, k × k
  Matrix norm;   ///< ZᵀZ, k × k
};
Moments moments_of(const Reduced& problem, const MatrixView& Z);

/// Eq. (16), where `total` is the weighted ‖Y‖².
double objective(double total, const Moments& moments, const MatrixView& U, const Penalty& penalty);

/// The U-step, eq. (20): U = RᵀZ (ZᵀHZ + diag(weights))⁻¹, by a k × k Cholesky solve.
Matrix solve_structure(const Moments& moments, const Vector& weights);

/// The A-step, eq. (24): solves H Z (UᵀU) + λ1 Z = R U for Z (m × k).
Matrix solve_latent(const Reduced& problem, const MatrixView& U, double lambda1);

/// The pair (Z · mixing, U) with the least penalty among those with the product Z · oldUᵀ.
/// U's columns are orthogonal, the longest first. Directions of negligible norm are dropped.
struct Rebalanced {
  Matrix U;
  Matrix mixing;
  Matrix rotation;  ///< orthonormal: U · rotationᵀ has its columns nearest to those of the old U
};
Rebalanced rebalance(const Moments& moments, const MatrixView& U, const Penalty& penalty);

}  // namespace mtritc
