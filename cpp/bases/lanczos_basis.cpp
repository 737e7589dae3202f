#include "bases/lanczos_basis.hpp"

#include "linalg/products.hpp"

namespace mtritc {

LanczosBasis::LanczosBasis(const Lanczos& lanczos, double total)
    : rotation_(lanczos.T()),
      T_(rotation_.tridiagonal()),
      G_(rotation_.rotate(lanczos.G())),
      indefiniteness_(T_.make_definite()) {
  // L has `a` on its diagonal and `b` below it.
  const Index m = T_.size();
  const Vector a = T_.pivots(0).cwiseSqrt();
  const Vector b = T_.below.cwiseQuotient(a);
  problem_ = {{a.cwiseAbs2() + b.cwiseAbs2(), Vector::Zero(m)}, a.asDiagonal() * G_, total};
  problem_.H.below.head(m - 1) = b.head(m - 1).cwiseProduct(a.tail(m - 1));
  problem_.R.topRows(m - 1) += b.head(m - 1).asDiagonal() * G_.bottomRows(m - 1);
}

Matrix LanczosBasis::solve(const Vector& ridges, const MatrixView& mix) const {
  return rotation_.rotate_back(T_.solve(ridges, product(G_, mix)));
}

}  // namespace mtritc
