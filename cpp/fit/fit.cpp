#include "fit/fit.hpp"

#include "bases/dense_basis.hpp"
#include "common/parallel.hpp"
#include "fit/path.hpp"

namespace mtritc {
namespace {

std::vector<Fit> fit_dense(const Path& path) {
  Sums sums = path.K.features().sums(path.M, path.Y);
  const DenseBasis basis(path.K.features(), sums, path.options.intercept);
  std::vector<Fit> fits =
      path.solve(basis.reduce(sums.targets),
                 [&](const Matrix& Z, const Matrix&) { return basis.coefficients(Z); });
  Fit& hardest = fits[path.weakest];
  if (path.K.exact()) path.check(hardest, path.K.exact_product(hardest.B));
  if (hardest.outcome == Outcome::converged && hardest.optimality > path.options.tolerance) {
    hardest.outcome = Outcome::precision_limit;
  }
  return fits;
}

std::vector<Fit> fit_iteratively(const Path& path) {
  // Above this, blocks as wide as the rank are cheaper than blocks as wide as Y.
  constexpr Index kFewTargets = 32;
  // Lanczos takes about this many blocks, so with wide ones it would span everything anyway.
  constexpr Index kUsualSteps = 30;
  const auto [rows, targets] = std::pair(path.Y.rows(), path.Y.cols());
  if (targets <= kFewTargets || !std::ranges::all_of(path.penalties, &Penalty::learns_structure)) {
    return fit_lanczos(path);
  }
  if (auto fits = fit_many_targets(path)) return std::move(*fits);
  const double dense_bytes = volume(sizeof(double), rows, 3 * rows + 8 * targets);
  if (rows > kUsualSteps * targets || dense_bytes > path.K.bytes()) return fit_lanczos(path);
  path.K.release();
  return fit_dense(path);
}

}  // namespace

std::vector<Fit> fit_path(Workspace& K, const LossOperator& M, const MatrixView& Y,
                          const std::vector<Penalty>& penalties, const FitOptions& options) {
  require(Y.rows() == K.gram().size() && Y.rows() == M.size() && Y.cols() > 0,
          "The kernel, the loss and the targets must have the same rows.");
  require(!(Y.array().abs() > 1e60).any(), "The targets must be below 1e60. Scale them.");
  require(K.exact() != (options.solver == Solver::nystrom),
          "Landmarks are for the Nyström solver.");
  require(!options.intercept || !K.exact(), "An intercept is for the Nyström solver.");

  const bool gaps = Y.hasNaN();
  const Matrix zero_filled = gaps ? Matrix(Y.array().isNaN().select(0.0, Y)) : Matrix();
  const MatrixView known = gaps ? MatrixView(zero_filled) : Y;
  const Path path(K, M, known, penalties, options);
  if (path.total == 0 || K.scale() == 0) return path.empty_fits(K.centers(), Y.cols());
  if (options.solver == Solver::lanczos && !suits_float32(M.diagonal().mean())) K.raise_precision();
  if (gaps) return fit_missing(path, Y);
  if (options.solver == Solver::direct) {
    if (auto fit = fit_ridge(path)) return {std::move(*fit)};
  }
  return options.solver == Solver::lanczos ? fit_iteratively(path) : fit_dense(path);
}

}  // namespace mtritc
