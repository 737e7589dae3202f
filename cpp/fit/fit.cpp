#include "fit/fit.hpp"

#include "bases/direct.hpp"
#include "fit/path.hpp"

namespace mtritc {

std::vector<Fit> fit_direct(const Path& path) {
  const DirectBasis basis(path.K.factor(), path.M);
  std::vector<Fit> fits = path.solve(
      basis.reduce(path.Y),
      [&](const Alternation& state, const Penalty&) { return basis.coefficients(state.Z()); });
  Fit& hardest = fits[path.weakest];
  path.check(hardest);
  if (hardest.outcome == Outcome::converged && hardest.optimality > path.options.tolerance) {
    hardest.outcome = Outcome::precision_limit;
  }
  return fits;
}

std::vector<Fit> fit_path(Workspace& K, const LossOperator& M, const MatrixView& Y,
                          const std::vector<Penalty>& penalties, const FitOptions& options) {
  require(Y.rows() == K.gram().size() && Y.rows() == M.size() && Y.cols() > 0,
          "The kernel, the loss and the targets must have the same rows.");
  require(!(Y.array().abs() > 1e60).any(), "The targets must be below 1e60. Scale them.");
  require(!penalties.empty() && std::ranges::all_of(penalties,
                                                    [](const Penalty& p) {
                                                      return p.lambda1 > 0 && p.lambda2 >= 0 &&
                                                             p.frobenius >= 0;
                                                    }),
          "lambda1 must be positive, and no penalty negative.");
  require(options.max_rank > 0 && options.max_rounds > 0 && options.tolerance > 0,
          "The rank, the number of rounds and the tolerance must be positive.");

  const Matrix zero_filled = Y.array().isNaN().select(0.0, Y);
  const MatrixView known = zero_filled;
  const Path path(K, M, known, penalties, options);
  if (path.total == 0 || K.scale() == 0) {
    return std::vector<Fit>(penalties.size(), {.B = Matrix(Y.rows(), 0),
                                               .U = Matrix(Y.cols(), 0),
                                               .history = {{path.total, 0, 0}},
                                               .objective = path.total,
                                               .optimality = 0});
  }
  if (Y.hasNaN()) return fit_missing(path, Y);
  return options.solver == Solver::direct ? fit_direct(path) : fit_lanczos(path);
}

}  // namespace mtritc
