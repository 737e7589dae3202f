#include "bases/lanczos_basis.hpp"

#include "linalg/products.hpp"

namespace mtritc {

Reduced reduce_kernel(const Tridiagonal& T, const Matrix& G, double total) {
  // L has `a` on its diagonal and `b` below it.
  const Index m = T.size();
  const Vector a = T.pivots(0).cwiseSqrt();
  const Vector b = T.below.cwiseQuotient(a);
  Reduced problem{{a.cwiseAbs2() + b.cwiseAbs2(), Vector::Zero(m)}, a.asDiagonal() * G, total};
  problem.H.below.head(m - 1) = b.head(m - 1).cwiseProduct(a.tail(m - 1));
  problem.R.topRows(m - 1) += b.head(m - 1).asDiagonal() * G.bottomRows(m - 1);
  return problem;
}

LanczosBasis::LanczosBasis(const Lanczos& lanczos, double total)
    : rotation_(lanczos.T()),
      T_(rotation_.tridiagonal()),
      G_(rotation_.rotate(lanczos.G())),
      indefiniteness_(T_.make_definite()),
      problem_(reduce_kernel(T_, G_, total)) {}

Matrix LanczosBasis::solve(const Vector& ridges, const MatrixView& mix) const {
  return rotation_.rotate_back(T_.solve(ridges, product(G_, mix)));
}

}  // namespace mtritc
