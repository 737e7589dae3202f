#include "baselines/tube_loss.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mtritc::baselines {

namespace {

constexpr int kMostLineSteps = 100;  // bisection alone would have run out of digits by then
constexpr double kLineTolerance = 1e-7;

}  // namespace

double TubeLoss::value(const Matrix& E) const {
  return 0.5 * costs.dot((E.rowwise().norm().array() - epsilon).max(0.0).square().matrix());
}

Vector TubeLoss::weights(const Matrix& E) const {
  return costs.array() * (1 - epsilon / E.rowwise().norm().array().max(1e-150)).max(0.0);
}

Vector TubeLoss::curvatures(const Vector& weights, Index targets) const {
  // Outside the tube, the Hessian is the cost along eᵢ, and the weight across it.
  const Vector mean = weights + (costs - weights) / static_cast<double>(targets);
  return (weights.array() > 0).select(mean, 0.0);
}

double TubeLoss::line_search(const Matrix& E, const Matrix& D, double slope,
                             double curvature) const {
  const Vector ee = E.rowwise().squaredNorm();
  const Vector ed = E.cwiseProduct(D).rowwise().sum();
  const Vector dd = D.rowwise().squaredNorm();

  // Newton's method on the derivative, which only rises, inside a bracket of its root.
  double t = 0;
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  for (int turn = 0; turn < kMostLineSteps; ++turn) {
    double first = slope + curvature * t;
    double second = curvature;
    for (Index i = 0; i < E.rows(); ++i) {
      const double along = t * dd[i] - ed[i];
      const double square = std::max(ee[i] + t * (along - ed[i]), 1e-300);
      const double inside = epsilon / std::sqrt(square);
      if (inside >= 1) continue;
      first += costs[i] * (1 - inside) * along;
      second += costs[i] * ((1 - inside) * dd[i] + inside * along * along / square);
    }
    (first < 0 ? low : high) = t;
    if (first == 0 || high == 0) break;
    double next = second > 0 ? t - first / second : -1;
    if (std::abs(next - t) <= kLineTolerance * t) return next;
    if (!(low < next && next < high)) next = std::isfinite(high) ? (low + high) / 2 : 2 * t + 1;
    t = next;
  }
  return t;
}

}  // namespace mtritc::baselines
