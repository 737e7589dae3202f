#include "fit/accuracy.hpp"

#include "fit/rounding.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

// With fewer rows, a sample of them saves little on the exact product.
constexpr Index kTooFewToSample = 2000;

}  // namespace

RidgeSystems systems_of(const Matrix& U, const Penalty& penalty) {
  const Vector reciprocals = column_lengths(U).cwiseInverse();
  return {U * reciprocals.asDiagonal(), penalty.lambda1 * reciprocals.cwiseAbs2()};
}

std::vector<Fit> fit_structures(const Path& path, const Reduced& problem,
                                const std::optional<Guess>& guess) {
  return path.solve(problem, [](const Matrix&, const Matrix&) { return Matrix(); }, guess);
}

void set_coefficients(const Path& path, std::vector<Fit>& fits,
                      const std::function<Matrix(const RidgeSystems&)>& solutions) {
  constexpr Index kBatch = 48;  // columns enough to hide the reading of the basis
  for (Index first = 0, end = 0; first < std::ssize(fits); first = end) {
    std::vector<RidgeSystems> batch;
    for (Index count = 0; end < std::ssize(fits); ++end) {
      count += fits[end].U.cols();
      if (count > kBatch && end > first) break;
      batch.push_back(systems_of(fits[end].U, path.penalties[end]));
    }
    const RidgeSystems systems = joined(batch);
    const Matrix solved = systems.size() > 0 ? solutions(systems) : Matrix(path.Y.rows(), 0);
    for (Index i = first, col = 0; i < end; col += fits[i++].U.cols()) {
      const Vector reciprocals = column_lengths(fits[i].U).cwiseInverse();
      fits[i].B = solved.middleCols(col, reciprocals.size()) * reciprocals.asDiagonal();
      require_finite(fits[i]);
    }
  }
}

double prediction_error(const Path& path, const RidgeSystems& systems, const MatrixView& gram) {
  if (systems.ridges.size() == 0) return 0;
  const Vector gains =
      systems.ridges.unaryExpr([&](double ridge) { return path.error_gain(ridge); });
  const Matrix loadings = systems.directions * gains.asDiagonal();
  const double square = product(loadings, gram).cwiseProduct(loadings).rowwise().sum().maxCoeff();
  const double mean_square = path.total / static_cast<double>(path.Y.cols());
  return std::sqrt(std::abs(square) / mean_square) / path.options.tolerance;
}

Verified verify(const Path& path, const Reduced& problem, Fit& fit, double unfinished,
                Matrix images) {
  const RidgeSystems systems = systems_of(fit.U, path.penalties[path.weakest]);
  const Vector lengths = column_lengths(fit.U);
  const Matrix solutions = fit.B * lengths.asDiagonal();
  if (solutions.rows() < kTooFewToSample ||
      !(rounding_error(path, systems, solutions, images) < kHarmlessRounding)) {
    images = path.K.exact_product(solutions);
  }
  const Matrix latent = images * lengths.cwiseInverse().asDiagonal();
  const Matrix residuals = path.check(fit, latent) * lengths.cwiseInverse().asDiagonal();
  const Matrix gram = inner(residuals, path.M.diagonal().cwiseInverse().asDiagonal() * residuals);
  const double whole = prediction_error(path, systems, gram);
  const double rounding =
      kRoundingHarm * std::sqrt(std::max(0.0, whole * whole - unfinished * unfinished));
  const bool accurate =
      std::isfinite(whole) && std::hypot(std::min(unfinished, whole), rounding) <= 1;

  const Penalty& penalty = path.penalties[path.weakest];
  const Vector seen = column_lengths(solve_latent(problem, fit.U, penalty.lambda1));
  double imbalance = 0;
  for (Index j = 0; j < lengths.size(); ++j) {
    const double exact = std::sqrt(std::abs(fit.B.col(j).dot(latent.col(j))));
    const double ratio = penalty.length(lengths[j] * exact) / penalty.length(lengths[j] * seen[j]);
    imbalance = std::max(imbalance, std::abs(ratio * ratio - 1));
  }
  return {std::move(images), rounding, accurate,
          kImbalanceHarm * imbalance > path.options.tolerance};
}

}  // namespace mtritc
