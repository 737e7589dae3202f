#include "baselines/msvr.hpp"

#include <algorithm>
#include <cmath>

#include "common/monitor.hpp"
#include "common/parallel.hpp"
#include "linalg/products.hpp"

namespace mtritc::baselines {

namespace {

constexpr double kSingleRounding = 4e-7;  // of a product with K in float32, relative to its scale
constexpr double kMostRounding = 1e-2;    // past this, conjugate gradients stall at any tolerance
// The preconditioner is factored again once the curvatures' relative change, times the steps that
// it has served, passes this.
constexpr double kStalePreconditioner = 1.5;
constexpr double kWorstOverTypical = 5;  // among the errors at new points, under a strong ridge

}  // namespace

void Msvr::Function::mix(double keep, double scale, const Function& other) {
  for (const auto part : {&Function::Z, &Function::V, &Function::RV, &Function::values}) {
    this->*part = keep * this->*part + scale * other.*part;
  }
}

double Msvr::Function::inner_product(const Function& other) const {
  return dot(Z.topRows(Z.rows() - 1), other.Z.topRows(Z.rows() - 1)) + dot(V, other.RV);
}

Msvr::Msvr(const Gram& gram, double bytes, const MatrixView& Y, const Vector& weights)
    : K_(gram, bytes), kernel_(K_), weights_(weights) {
  require(Y.rows() == gram.size() && Y.rows() == weights.size() && Y.cols() > 0,
          "The kernel, the targets and the weights must have the same rows.");
  require((Y.array().abs() < 1e60).all(), "The targets must be finite, and below 1e60.");
  mean_ = Y.row(0) + inner(weights / weights.sum(), Y.rowwise() - Y.row(0));
  Y_ = Y.rowwise() - mean_;
  restart();
}

void Msvr::restart() {
  fit_.Z.setZero(kernel_.rank() + 1, Y_.cols());
  fit_.V = fit_.RV = fit_.values = Matrix::Zero(Y_.rows(), Y_.cols());
  E_ = Y_;
}

Vector Msvr::intercept() const { return mean_ + fit_.Z.row(kernel_.rank()); }

Msvr::Slope Msvr::slope(const Vector& weights) const {
  const Matrix weighted = weights.asDiagonal() * E_;
  Slope down{inner(kernel_.features(), weighted), weighted - fit_.V};
  down.Z.topRows(kernel_.rank()) -= fit_.Z.topRows(kernel_.rank());
  return down;
}

void Msvr::factor(const Vector& curvatures) {
  curvatures_ = curvatures;
  const Matrix scaled = curvatures.cwiseSqrt().asDiagonal() * kernel_.features();
  const Index size = scaled.cols();
  Matrix hessian = Matrix::Zero(size, size);
  parallel_ranges(size, 48, volume(scaled.size(), size), [&](Index first, Index count) {
    add_inner(hessian.block(0, first, first + count, count), scaled.leftCols(first + count),
              scaled.middleCols(first, count));
  });
  hessian.diagonal().head(kernel_.rank()).array() += 1;
  hessian_ = pivoted_cholesky(std::move(hessian));

  // V's Hessian is about I + A R. This step brings the bulk of its eigenvalues to 1, like Z's.
  const Vector& diagonal = kernel_.remainder_diagonal();
  const double bulk = curvatures.dot(diagonal) / static_cast<double>(diagonal.size());
  damping_ = diagonal.isZero(0) ? 0 : 1 / (1 + bulk);
}

/// One symmetric Gauss–Seidel sweep: Z, then V, then Z again.
Msvr::Function Msvr::precondition(const Slope& down) const {
  const Matrix& features = kernel_.features();
  Function step;
  step.Z = hessian_.solve(down.Z);
  step.values = product(features, step.Z);
  step.V = damping_ * (down.V - curvatures_.asDiagonal() * step.values);
  step.RV = damping_ > 0 ? kernel_.remainder(step.V) : step.V;
  if (damping_ > 0) {
    step.Z -= hessian_.solve(inner(features, curvatures_.asDiagonal() * step.RV));
    step.values = step.RV;
    add_product(step.values, features, step.Z);
  }
  return step;
}

Summary Msvr::solve(double C, double epsilon, double tolerance, Index max_iterations) {
  require(C > 0 && epsilon >= 0 && tolerance > 0 && max_iterations > 0,
          "C, the tolerance and the number of iterations must be positive.");
  const TubeLoss loss{2 * C * weights_, epsilon};
  const double power = weights_.dot(Y_.cwiseAbs2().rowwise().mean()) / weights_.sum();
  if (loss.value(Y_) == 0) {  // every row is inside the tube
    restart();
    return {.iterations = 1, .converged = true};
  }
  // Rounding in K V grows with the coefficients, which are at most the costs times Y.
  const double noise = kSingleRounding * K_.scale() * loss.costs.norm();
  if (noise > std::min(tolerance, kMostRounding) && K_.raise_precision()) restart();

  Summary summary;
  Function direction;
  Slope last;
  double last_decrement = 0;
  for (Index age = 0; !summary.converged && summary.iterations < max_iterations; ++age) {
    const Vector weights = loss.weights(E_);
    const Vector curvatures = loss.curvatures(weights, Y_.cols());
    const double drift = summary.iterations > 0 ? (curvatures - curvatures_).lpNorm<1>() : 0;
    if (summary.iterations++ == 0 || volume(drift, age) > kStalePreconditioner * curvatures.sum()) {
      factor(curvatures);
      age = 0;
    }
    Slope down = slope(weights);
    const Function step = precondition(down);
    const double decrement = down.along(step);
    require(std::isfinite(decrement), "The fit overflowed. Scale the data, or lower C.");
    require(dot(step.V, step.RV) >= -1e-3 * K_.scale() * step.V.squaredNorm(),
            "The kernel matrix is not positive semi-definite.");

    // The decrement is about Σᵢ aᵢ ‖error of row i‖², plus the squared error in K's space.
    // The worst error at a new point is some times the typical one, and more under a weak ridge.
    const double curvature = weights.sum() + 1 / std::max(K_.scale(), 1e-100);
    const double gain =
        kWorstOverTypical * std::pow(1 + K_.scale() * weights.sum() / weights_.sum(), 0.25);
    summary.error = gain * std::sqrt(std::abs(decrement) / (curvature * power));
    summary.converged = summary.error <= tolerance;

    if (age == 0 || last_decrement <= 0) {
      direction = step;
    } else {  // Polak–Ribière
      direction.mix(std::max(0.0, (decrement - last.along(step)) / last_decrement), 1, step);
    }
    const double length = loss.line_search(E_, direction.values, fit_.inner_product(direction),
                                           std::max(0.0, direction.inner_product(direction)));
    fit_.mix(1, length, direction);
    E_ = Y_ - fit_.values;
    last = std::move(down);
    last_decrement = decrement;
    poll(1);
  }
  summary.objective = 0.5 * fit_.inner_product(fit_) + loss.value(E_);
  return summary;
}

}  // namespace mtritc::baselines
