#pragma once

#include "bases/lanczos.hpp"
#include "bases/reduced.hpp"
#include "linalg/band_reduction.hpp"

namespace mtritc {

/// The reduced problem on V = M W, from a definite tridiagonal T = VᵀKV and G = Wᵀ diag(weights) Y.
///
/// With T = L Lᵀ, the basis V L⁻ᵀ is orthonormal in K's inner product, and H = LᵀL. That H leaves
/// out the residual, so the reduced objective is a lower bound: a minimum at ridges that have
/// converged is a minimum of the full problem too.
Reduced reduce_kernel(const Tridiagonal& T, const Matrix& G, double total);

/// The reduced problem on a Lanczos run as it stands, with T rotated to tridiagonal form.
class LanczosBasis {
 public:
  /// Borrows `lanczos`, which must not step while this lives.
  LanczosBasis(const Lanczos& lanczos, double total);

  [[nodiscard]] const Reduced& problem() const { return problem_; }

  /// How far T was from positive semi-definite, relative to its norm.
  [[nodiscard]] double indefiniteness() const { return indefiniteness_; }

  /// The X of B = V X, whose column j solves (M K + ridges[j] · I) b = diag(weights) Y mix.col(j).
  [[nodiscard]] Matrix solve(const Vector& ridges, const MatrixView& mix) const;

  /// The same for any right-hand sides, given in the basis.
  [[nodiscard]] Matrix solve_projected(const Vector& ridges, const MatrixView& right) const {
    return rotation_.rotate_back(T_.solve(ridges, rotation_.rotate(right)));
  }

 private:
  BandReduction rotation_;
  Tridiagonal T_;
  Matrix G_;
  double indefiniteness_;
  Reduced problem_;
};

}  // namespace mtritc
