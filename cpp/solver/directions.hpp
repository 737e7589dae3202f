// At one ridge, a unit direction u among the targets gains uᵀ G u, where
// G = Rᵀ (H + ridge · I)⁻¹ R.
#pragma once

#include "bases/reduced.hpp"

namespace mtritc {

/// Up to `count` orthonormal directions that gain the most, the best first, among those orthogonal
/// to U's orthogonal columns. They are eigenvectors of G, and approximate if the targets are many.
Matrix leading_directions(const Reduced& problem, const Matrix& U, double ridge, Index count);

}  // namespace mtritc
