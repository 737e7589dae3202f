#include "fit/path.hpp"

#include "common/parallel.hpp"
#include "linalg/products.hpp"

namespace mtritc {

Path::Path(Workspace& kernel, const LossOperator& loss, const MatrixView& targets,
           const std::vector<Penalty>& all_penalties, const FitOptions& fit_options)
    : K(kernel),
      M(loss),
      Y(targets),
      penalties(all_penalties),
      options(fit_options),
      total(M.weights().dot(Y.rowwise().squaredNorm())),
      start_norm(30 * Y.norm() / std::sqrt(K.scale())) {
  const auto ridge = [&](const Penalty& penalty) { return start_ridge(penalty); };
  weakest = std::ranges::min_element(penalties, {}, ridge) - penalties.begin();
}

std::vector<Fit> Path::solve(
    const Reduced& problem,
    const std::function<Matrix(const Alternation&, const Penalty&)>& coefficients) const {
  const SearchOptions search{options.max_rank, options.max_rounds, 0.1 * options.tolerance,
                             start_norm, start};
  std::vector<Fit> fits(penalties.size());
  parallel_for(std::ssize(fits), 1e9, [&](Index i, int) {
    const auto [state, converged] = minimize(problem, penalties[i], search);
    fits[i] = {.B = coefficients(state, penalties[i]),
               .U = state.U(),
               .history = state.history(),
               .outcome = converged ? Outcome::converged : Outcome::round_limit,
               .objective = state.objective(),
               .basis_size = problem.H.size()};
    require(fits[i].B.allFinite() && fits[i].U.allFinite(),
            "The fit overflowed. Scale the data, or bring the penalties nearer to 1.");
  });
  return fits;
}

Path::Checked Path::check(Fit& fit) const {
  const Penalty& penalty = penalties[weakest];
  const Matrix weighted = M.weights().asDiagonal() * Y;
  const Matrix latent = K.exact_product(fit.B);
  const Matrix image = M.apply(latent);
  const Moments moments{inner(weighted, latent), inner(latent, image), inner(fit.B, latent)};
  fit.objective = objective(total, moments, fit.U, penalty);

  const Matrix right = product(weighted, fit.U);
  Matrix residual = right - product(image, inner(fit.U, fit.U)) - penalty.lambda1 * fit.B;
  fit.optimality = 0;
  if (fit.U.cols() == 0) return {latent, residual};

  // The A-step's residual is measured in K's norm, since K's null space does not touch the model.
  const double size = right.cwiseAbs().maxCoeff();
  Matrix both(right.rows(), 2 * right.cols());
  both << residual / size, right / size;
  const Vector squares = both.cwiseProduct(K.quick_product(both)).colwise().sum();
  fit.optimality =
      std::sqrt(std::abs(squares.head(right.cols()).sum() / squares.tail(right.cols()).sum()));

  if (penalty.learns_structure()) {
    const Vector D = column_lengths(fit.U).unaryExpr([&](double t) { return penalty.weight(t); });
    const Matrix gap = product(fit.U, moments.loss) + fit.U * D.asDiagonal() - moments.cross;
    fit.optimality = std::max(fit.optimality, gap.norm() / moments.cross.norm());
  }
  return {latent, residual};
}

}  // namespace mtritc
