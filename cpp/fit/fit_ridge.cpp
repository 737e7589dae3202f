// One ridge on a diagonal M needs no basis: (K + λ1 M⁻¹) B = Y is one Cholesky solve.
#include "common/random.hpp"
#include "fit/path.hpp"
#include "kernels/evaluate.hpp"
#include "linalg/pivoted_cholesky.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

// Below this share of K's diagonal, a ridge leaves a plain factor too few digits.
constexpr double kWeakestPlainRidge = 1e-9;

// The residual may be this share of the tolerance, since predictions magnify it.
constexpr double kResidualShare = 1e-3;

}  // namespace

std::optional<Fit> fit_ridge(const Path& path) {
  const Penalty& penalty = path.penalties[0];
  const Gram& gram = path.K.gram();
  if (path.penalties.size() > 1 || penalty.learns_structure() || !path.M.is_diagonal() ||
      !gram.surely_definite()) {
    return std::nullopt;
  }
  const Vector ridges = penalty.lambda1 * path.M.weights().cwiseInverse();
  if (ridges.minCoeff() < kWeakestPlainRidge * path.K.scale()) return std::nullopt;
  Matrix K(gram.size(), gram.size());
  kernel_matrix(gram, K);
  K.diagonal() += ridges;

  const Index targets = path.Y.cols();
  Fit fit{.B = pivoted_cholesky(std::move(K)).solve(path.Y),
          .U = Matrix::Identity(targets, targets),
          .history = {},
          .basis_size = gram.size()};
  fit.objective = penalty.lambda1 * fit.B.cwiseProduct(path.Y).sum();
  fit.history = {{fit.objective, 0, 0}};

  // Every target has the same factor, so a few random mixtures of them check it.
  Random random(path.options.seed);
  const Matrix mix = random_matrix(targets, 4, random);
  const Matrix B = product(fit.B, mix);
  const Matrix Y = product(path.Y, mix);
  fit.optimality = (Y - path.K.exact_product(B) - ridges.asDiagonal() * B).norm() / Y.norm();
  if (!(fit.optimality <= kResidualShare * path.options.tolerance)) return std::nullopt;
  return fit;
}

}  // namespace mtritc
