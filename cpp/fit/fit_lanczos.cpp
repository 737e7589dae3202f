// Grows a Lanczos basis until predictions are within the tolerance, in float32 where that can do
// it.
#include <optional>

#include "bases/lanczos_basis.hpp"
#include "common/parallel.hpp"
#include "fit/path.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

/// The largest error of a prediction at a new point, in units of the tolerance, that a residual
/// leaves. Column j of `residual` is for ridges[j], and reaches the targets through
/// directions.col(j).
///
/// A prediction is a weighted sum of the training targets, so its error is the same sum of the
/// residuals. Those weights grow as the ridge weakens: 3 / ridge^¼ covers the largest among
/// thousands of held-out rows on every data set that was tried.
double prediction_error(const Path& path, const MatrixView& residual, const Vector& ridges,
                        const MatrixView& directions) {
  if (ridges.size() == 0) return 0;
  const double unit = path.K.scale() * path.M.weights().mean();
  const Vector gain = 3 * (unit / ridges.array()).pow(0.25).max(1.3);
  const Matrix errors = product(residual, gain.asDiagonal() * directions.transpose());
  const double target_size = std::sqrt(path.total / static_cast<double>(path.Y.cols()));
  return column_lengths(errors).maxCoeff() / target_size / path.options.tolerance;
}

/// What a Lanczos run would give at the weakest ridge that the weakest penalty can reach on it.
struct Forecast {
  double ridge;
  double error;  ///< of stopping here, in units of the tolerance
  double noise;  ///< of rounding in K V, likewise
};

/// Follows the leading direction's ridge up from `ridge`, as the alternation would, but not past
/// `cap`.
Forecast forecast(const Path& path, const Lanczos& lanczos, double ridge, double cap) {
  const Penalty& penalty = path.penalties[path.weakest];
  const double norm = lanczos.T().columns.col(0).maxCoeff();
  const Matrix G = lanczos.G();
  ridge = std::clamp(std::min(ridge, cap), 1e-15 * norm, 1e15 * norm);
  Matrix X;
  for (int turn = 0; turn < 100; ++turn) {
    auto solved = lanczos.T().solve(ridge, G);
    if (!solved) {  // rounding has made T indefinite by more than the ridge
      ridge = 10 * ridge + 1e-100;
      continue;
    }
    X = std::move(*solved);
    if (!penalty.learns_structure()) break;
    const double square = symmetric_eigen(inner(X, G - ridge * X)).values[0];  // of XᵀTX
    const double next = std::min(cap, penalty.ridge(penalty.length(std::sqrt(std::abs(square)))));
    if ((next < 1.1 * ridge && next > ridge / 1.1) || next > 1e3 * norm || next < 1e-15 * norm)
      break;
    ridge = next;
  }
  require(X.size() > 0, "The kernel matrix is not positive semi-definite.");

  // Rounding in K V acts like noise in the targets, of the size of ε · rms(K) · ‖B‖ in each row.
  const auto rows = static_cast<double>(path.Y.rows());
  const KernelOperator& K = path.K.stored();
  const double epsilon = K.precision() == Precision::float32 ? 1e-7 * K.rounded_share() : 4e-16;
  const double rounding = epsilon * lanczos.T().columns.norm() / std::sqrt(rows);
  const Vector ridges = Vector::Constant(X.cols(), ridge);
  const Matrix each = Matrix::Identity(X.cols(), X.cols());
  return {ridge, prediction_error(path, lanczos.residual(X), ridges, each),
          prediction_error(path, rounding * column_lengths(X).asDiagonal().toDenseMatrix(), ridges,
                           each)};
}

/// Steps until the forecast error is below `goal`, or something else stops it. Returns why it
/// stopped, and the last forecast of the noise.
std::pair<Outcome, double> grow(const Path& path, Lanczos& lanczos, double goal, double cap) {
  const double start = path.start_ridge(path.penalties[path.weakest]);
  const bool single = path.K.stored().precision() == Precision::float32;
  Forecast last{start, 0, 0};
  for (Index steps = 3;;) {
    for (Index step = 0; step < steps && !lanczos.complete(); ++step) {
      const bool full =
          volume(8, path.Y.rows() + lanczos.size(), lanczos.size()) > 0.35 * path.K.bytes();
      if (full && lanczos.size() > 0) return {Outcome::memory_limit, last.noise};
      lanczos.step();
    }
    const Forecast now = forecast(path, lanczos, std::max(start, last.ridge / 4), cap);
    // Early forecasts overshoot, so float32 is given up at once only when it is far from enough.
    const double bearable = single ? std::min(now.error / 10, 5.0) : now.error;
    if (now.noise > std::max(1.0, bearable)) return {Outcome::precision_limit, now.noise};
    if (now.error <= goal || lanczos.complete()) return {Outcome::converged, now.noise};
    // Convergence speeds up as it goes, so take a little over half of the steps that seem left.
    const double rate = std::log(last.error / now.error) / static_cast<double>(steps);
    const double left = rate > 0 ? std::log(now.error / goal) / rate : 1e9;
    const Index most = 3 + lanczos.size() / lanczos.width() / 3;
    steps = std::clamp<Index>(static_cast<Index>(std::min(0.6 * left + 0.8, 1e9)), 1, most);
    last = now;
  }
}

/// A column of U of length t takes the ridge λ1/t², and the right-hand side Y u/t².
Vector ridges_of(const Matrix& U, const Penalty& penalty) {
  return penalty.lambda1 * column_lengths(U).cwiseAbs2().cwiseInverse();
}

/// The X of B = V X for this U.
Matrix coordinates(const LanczosBasis& basis, const Matrix& U, const Penalty& penalty) {
  const Vector ridges = ridges_of(U, penalty);
  return basis.solve(ridges, U * (ridges / penalty.lambda1).asDiagonal());
}

/// What B lacks because the basis is in float32 too. K magnifies that error only along its leading
/// eigenvectors, which the basis holds, so one step of iterative refinement removes it.
Matrix refinement(const Path& path, const Lanczos& lanczos, const LanczosBasis& basis,
                  const Matrix& B, const Matrix& U, const Penalty& penalty) {
  const Vector ridges = ridges_of(U, penalty);
  const Matrix image = path.M.apply(path.K.stored().apply(B));
  const Matrix residual =
      path.latent_residual(B, U, image, penalty) * (ridges / penalty.lambda1).asDiagonal();
  return lanczos.combine(basis.solve_projected(ridges, lanczos.project(residual)));
}

/// The whole path in the workspace's present precision, or nothing if that is float32 and too low.
std::optional<std::vector<Fit>> attempt(const Path& path) {
  const bool single = path.K.stored().precision() == Precision::float32;
  Lanczos lanczos(path.K.stored(), path.M, path.Y, std::max(1e-3 * path.options.tolerance, 1e-14),
                  path.options.seed);
  double cap = std::numeric_limits<double>::infinity();
  for (double goal = 0.9;; goal /= 2) {
    auto [outcome, noise] = grow(path, lanczos, goal, cap);
    if (single && outcome == Outcome::precision_limit) return std::nullopt;
    const LanczosBasis basis(lanczos, path.total);
    if (single && basis.indefiniteness() > 1e-6) return std::nullopt;
    require(basis.indefiniteness() < 1e-5, "The kernel matrix is not positive semi-definite.");

    const double share = path.K.stored().rounded_share();
    const bool rough = single && share < 1 && noise / share > 0.03;
    std::vector<Fit> fits =
        path.solve(basis.problem(), [&](const Matrix&, const Matrix& U, const Penalty& penalty) {
          Matrix B = lanczos.combine(coordinates(basis, U, penalty));
          if (rough && B.size() > 0) B += refinement(path, lanczos, basis, B, U, penalty);
          return B;
        });

    Fit& hardest = fits[path.weakest];
    const Penalty& penalty = path.penalties[path.weakest];
    const Vector ridges = ridges_of(hardest.U, penalty);
    const double unfinished = prediction_error(
        path, lanczos.residual(coordinates(basis, hardest.U, penalty)), ridges, hardest.U);
    // A search has no use for the optimality, and needs the check only where rounding could matter.
    if (path.penalties.size() > 1 && unfinished <= 0.9 && noise < 0.03) return fits;

    const Matrix residual =
        path.M.diagonal().cwiseSqrt().cwiseInverse().asDiagonal() * path.check(hardest).residual;
    const double whole = prediction_error(path, residual, ridges,
                                          hardest.U * (ridges / penalty.lambda1).asDiagonal());
    // The rest is rounding. It is spread over all directions, so it harms predictions less.
    const double rounding = std::sqrt(std::max(0.0, whole * whole - unfinished * unfinished)) / 2;
    if (std::hypot(std::min(unfinished, whole), rounding) <= 1) return fits;

    if (outcome == Outcome::converged) {
      cap = ridges.minCoeff();
      if (unfinished > rounding && !lanczos.complete()) continue;
      if (single) return std::nullopt;
      outcome = Outcome::precision_limit;
    }
    hardest.outcome = outcome;
    return fits;
  }
}

}  // namespace

std::vector<Fit> fit_lanczos(const Path& path) {
  if (std::abs(std::log10(path.M.diagonal().mean())) > 6) path.K.raise_precision();  // out of range
  while (true) {
    if (auto fits = attempt(path)) return std::move(*fits);
    path.K.raise_precision();
  }
}

}  // namespace mtritc
