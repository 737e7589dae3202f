#include "solver/steps.hpp"

#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

// Columns whose cosines are below this are orthogonal but for rounding.
constexpr double kOrthogonal = 1e-11;

// A direction with this share of the first one's squared norm is rounding.
constexpr double kNegligibleSquare = 1e-20;

}  // namespace

Moments moments_of(const Reduced& problem, const MatrixView& Z) {
  return {inner(problem.R, Z), inner(Z, problem.H.apply(Z)), inner(Z, Z)};
}

double objective(double total, const Moments& moments, const MatrixView& U,
                 const Penalty& penalty) {
  return total - 2 * moments.cross.cwiseProduct(U).sum() +
         moments.loss.cwiseProduct(inner(U, U)).sum() + penalty.lambda1 * moments.norm.trace() +
         column_lengths(U).unaryExpr([&](double t) { return penalty.cost(t); }).sum();
}

Matrix solve_structure(const Moments& moments, const Vector& weights) {
  Matrix system = moments.loss;
  system.diagonal() += weights + 1e-15 * moments.loss.diagonal();  // the latter covers rounding
  const auto factor = cholesky(system);
  if (!factor) throw std::invalid_argument("The U-step's matrix is not positive definite.");
  return solve_upper(*factor, solve_upper_transposed(*factor, moments.cross.transpose()))
      .transpose();
}

Matrix solve_latent(const Reduced& problem, const MatrixView& U, double lambda1) {
  // Bartels–Stewart, with H left tridiagonal as Golub, Nash and Van Loan do. In the Schur basis of
  // UᵀU = E diag(g) Eᵀ the columns part ways: (H + λ1/gⱼ) (Z E)ⱼ = (R U E)ⱼ / gⱼ.
  const auto solve_columns = [&](const MatrixView& UE, const Vector& g) {
    const Vector reciprocals = g.cwiseMax(1e-200 * lambda1).cwiseInverse();
    const Matrix right = product(problem.R, UE) * reciprocals.asDiagonal();
    return problem.H.solve(lambda1 * reciprocals, right);
  };
  const Matrix gram = inner(U, U);
  const Vector scales = gram.diagonal().cwiseSqrt().cwiseInverse();
  const Matrix cosines = scales.asDiagonal() * gram * scales.asDiagonal();
  if (cosines.isIdentity(kOrthogonal))
    return solve_columns(U, gram.diagonal());  // as rebalancing left it
  const auto [g, E] = symmetric_eigen(gram);
  return product(solve_columns(product(U, E), g), E.transpose());
}

Rebalanced rebalance(const Moments& moments, const MatrixView& U, const Penalty& penalty) {
  // With U = Q R, the singular values s of Z Uᵀ and its right vectors Q E come from R ZᵀZ Rᵀ = E s²
  // Eᵀ.
  const auto [Q, R] = thin_qr(U);
  const auto [squares, E] = symmetric_eigen(product(R, product(moments.norm, R.transpose())));
  Index rank = 0;
  while (rank < squares.size() && squares[rank] > kNegligibleSquare * squares[0]) ++rank;
  const Vector t = squares.head(rank).unaryExpr(
      [&](double square) { return penalty.length(std::sqrt(square)); });
  return {product(Q, E.leftCols(rank)) * t.asDiagonal(),
          inner(R, E.leftCols(rank)) * t.cwiseInverse().asDiagonal(), E.leftCols(rank)};
}

}  // namespace mtritc
