#include "fit/path.hpp"

#include "common/parallel.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {

namespace {

// A fit's norm in K's space, over that of one that K's diagonal alone would give. Few are larger.
constexpr double kGenerousNorm = 30;

// A Y that K cannot see is measured against this share of one that it can.
constexpr double kUnseenShare = 1e-4;

// A prediction is a weighted sum of the training targets, so its error is the same sum of the
// residuals. Those weights grow as the ridge weakens. kGain / ridge^¼, and no less than
// kGain · kLeastGrowth, covers the largest among thousands of held-out rows on every data set that
// was tried.
constexpr double kGain = 3;
constexpr double kLeastGrowth = 1.3;

// A guess has only its slowest errors left, so the first rounds from it understate what remains.
// They go on to this share of the tolerance.
constexpr double kShareFromGuess = 0.005;

// At a weak ridge, rounding can keep the rounds from getting nearer to their limit than this.
constexpr double kFinestRounds = 1e-6;

/// The U-step's residual, relative to its right-hand side.
double structure_gap(const Moments& moments, const Matrix& U, const Penalty& penalty) {
  if (!penalty.learns_structure() || U.cols() == 0) return 0;
  const Vector D = column_lengths(U).unaryExpr([&](double t) { return penalty.weight(t); });
  return (product(U, moments.loss) + U * D.asDiagonal() - moments.cross).norm() /
         moments.cross.norm();
}

}  // namespace

void require_finite(const Fit& fit) {
  require(fit.B.allFinite() && fit.U.allFinite(),
          "The fit overflowed. Scale the data, or bring the penalties nearer to 1.");
}

PenaltyPath::PenaltyPath(std::vector<Penalty> all_penalties, const FitOptions& fit_options,
                         double sum_of_squares, double kernel_scale, double mean_weight)
    : penalties(std::move(all_penalties)),
      options(fit_options),
      total(sum_of_squares),
      start_norm(kGenerousNorm * std::sqrt(total / kernel_scale)),
      ridge_unit_(kernel_scale * mean_weight) {
  const auto valid = [](const Penalty& p) {
    return p.lambda1 > 0 && p.lambda2 >= 0 && p.frobenius >= 0;
  };
  require(!penalties.empty() && std::ranges::all_of(penalties, valid),
          "lambda1 must be positive, and no penalty negative.");
  require(options.max_rank > 0 && options.max_rounds > 0 && options.tolerance > 0,
          "The rank, the number of rounds and the tolerance must be positive.");
  const auto ridge = [&](const Penalty& penalty) { return start_ridge(penalty); };
  weakest = std::ranges::min_element(penalties, {}, ridge) - penalties.begin();
}

Path::Path(Workspace& kernel, const LossOperator& loss, const MatrixView& targets,
           std::vector<Penalty> all_penalties, const FitOptions& fit_options)
    : PenaltyPath(std::move(all_penalties), fit_options,
                  loss.weights().dot(targets.rowwise().squaredNorm()), kernel.scale(),
                  loss.weights().mean()),
      K(kernel),
      M(loss),
      Y(targets) {}

double PenaltyPath::error_gain(double ridge) const {
  return kGain * std::max(std::sqrt(std::sqrt(ridge_unit() / ridge)), kLeastGrowth);
}

std::vector<Fit> PenaltyPath::empty_fits(Index centers, Index targets) const {
  const Fit empty{.B = Matrix(centers, 0),
                  .U = Matrix(targets, 0),
                  .history = {{total, 0, 0}},
                  .objective = total};
  return {penalties.size(), empty};
}

std::vector<Fit> PenaltyPath::solve(const Reduced& problem, const Coefficients& coefficients,
                                    const std::optional<Guess>& guess) const {
  // U lies in the span of R's rows. With more targets than rows, Rᵀ = E S leaves a square problem.
  Matrix E;
  Reduced square;
  if (problem.R.cols() > problem.R.rows() && start == nullptr) {
    auto [Q, S] = thin_qr(problem.R.transpose());
    E = std::move(Q);
    square = {problem.H, S.transpose(), problem.total};
  }
  std::vector<Fit> fits(penalties.size());
  parallel_for(std::ssize(fits), kLongFlops, [&](Index i, int) {
    const bool squared = E.size() > 0 && penalties[i].learns_structure();
    SearchOptions search{options.max_rank, options.max_rounds, round_tolerance(), start_norm,
                         start};
    if (guess && i == weakest)
      search.guess = {squared ? inner(E, guess->U) : guess->U, guess->is_start};
    auto [state, converged] = minimize(squared ? square : problem, penalties[i], search);
    if (converged && state.rank() > 0) {
      // An error of U is one of the ridges, and far predictions magnify it as they do a residual.
      const double gain = error_gain(penalties[i].ridge(column_lengths(state.U()).maxCoeff()));
      const double share = std::min(1 / gain, search.guess ? kShareFromGuess : 1);
      state.converge(std::max(share * options.tolerance, kFinestRounds), options.max_rounds);
    }
    const Matrix U = squared ? product(E, state.U()) : state.U();
    fits[i] = {.B = coefficients(state.Z(), U),
               .U = U,
               .history = state.history(),
               .outcome = converged ? Outcome::converged : Outcome::round_limit,
               .objective = state.objective(),
               .optimality = structure_gap(state.moments(), state.U(), penalties[i]),
               .basis_size = problem.H.size(),
               .intercept = problem.intercept(state.Z(), U)};
    require_finite(fits[i]);
  });
  return fits;
}

Matrix Path::check(Fit& fit, const Matrix& latent) const {
  const Penalty& penalty = penalties[weakest];
  const Matrix image = M.apply(latent);
  const Moments moments{inner(Y, M.weights().asDiagonal() * latent), inner(latent, image),
                        inner(fit.B, latent)};
  fit.objective = objective(total, moments, fit.U, penalty);

  const Matrix right = M.weights().asDiagonal() * product(Y, fit.U);
  Matrix residual = right - product(image, inner(fit.U, fit.U)) - penalty.lambda1 * fit.B;
  fit.optimality = 0;
  if (fit.U.cols() == 0) return residual;

  // The A-step's residual is measured in K's norm, since K's null space does not touch the model.
  const double size = std::max(right.cwiseAbs().maxCoeff(), 1e-300);
  Matrix both(right.rows(), 2 * right.cols());
  both << residual / size, right / size;
  const Vector squares = both.cwiseProduct(K.quick_product(both)).colwise().sum();
  const double floor = kUnseenShare * K.scale() * (right / size).squaredNorm();
  fit.optimality = std::sqrt(std::abs(squares.head(right.cols()).sum()) /
                             std::max(floor, squares.tail(right.cols()).sum()));

  fit.optimality = std::max(fit.optimality, structure_gap(moments, fit.U, penalty));
  return residual;
}

}  // namespace mtritc
