#include "fit/fit.hpp"

#include "bases/dense_basis.hpp"
#include "fit/path.hpp"

namespace mtritc {
namespace {

std::vector<Fit> fit_dense(const Path& path) {
  const DenseBasis basis(path.K.features(), path.M);
  std::vector<Fit> fits = path.solve(
      basis.reduce(path.Y),
      [&](const Matrix& Z, const Matrix&, const Penalty&) { return basis.coefficients(Z); });
  Fit& hardest = fits[path.weakest];
  if (path.K.exact()) path.check(hardest);
  if (hardest.outcome == Outcome::converged && hardest.optimality > path.options.tolerance) {
    hardest.outcome = Outcome::precision_limit;
  }
  return fits;
}

}  // namespace

std::vector<Fit> fit_path(Workspace& K, const LossOperator& M, const MatrixView& Y,
                          const std::vector<Penalty>& penalties, const FitOptions& options) {
  require(Y.rows() == K.gram().size() && Y.rows() == M.size() && Y.cols() > 0,
          "The kernel, the loss and the targets must have the same rows.");
  require(!(Y.array().abs() > 1e60).any(), "The targets must be below 1e60. Scale them.");
  require(K.exact() != (options.solver == Solver::nystrom),
          "Landmarks are for the Nyström solver.");

  const Matrix zero_filled = Y.array().isNaN().select(0.0, Y);
  const MatrixView known = zero_filled;
  const Path path(K, M, known, penalties, options);
  if (path.total == 0 || K.scale() == 0) return path.empty_fits(K.centers(), Y.cols());
  if (Y.hasNaN()) return fit_missing(path, Y);
  if (options.solver == Solver::direct) {
    if (auto fit = fit_ridge(path)) return {std::move(*fit)};
  }
  return options.solver == Solver::lanczos ? fit_lanczos(path) : fit_dense(path);
}

}  // namespace mtritc
