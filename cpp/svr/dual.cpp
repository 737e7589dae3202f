#include "svr/dual.hpp"

#include <algorithm>
#include <cmath>

namespace mtritc::svr {

Indices Dual::free_rows() const {
  Indices rows;
  for (Index i = 0; i < size(); ++i) {
    if (is_free(i)) rows.push_back(i);
  }
  return rows;
}

Dual Dual::subset(std::span<const Index> rows) const {
  return {beta(rows), residual(rows), lower(rows), upper(rows), epsilon};
}

Optimality::Optimality(const Dual& dual) {
  require(dual.residual.allFinite(),
          "The fit overflowed. Scale X and y, or lower C or the kernel's degree.");
  double sum = 0;
  double count = 0;
  double low = -kInfinity;
  double high = kInfinity;
  // A β that only rounding keeps from a bound, or from 0, must not decide the intercept alone.
  const double rounding = 1e-13 * dual.beta.lpNorm<Eigen::Infinity>();
  for (Index i = 0; i < dual.size(); ++i) {
    const double rise = dual.rise(i);
    const double fall = dual.fall(i);
    highest_rise = std::max(highest_rise, rise);
    lowest_fall = std::min(lowest_fall, fall);
    const double beta = dual.beta[i];
    const bool zero = std::abs(beta) <= rounding;
    const bool can_rise = beta + rounding < dual.upper[i];
    const bool can_fall = beta - rounding > dual.lower[i];
    if (can_rise && can_fall && !zero) {
      sum += rise;
      ++count;
    }
    if (can_rise) low = std::max(low, zero ? dual.residual[i] - dual.epsilon : rise);
    if (can_fall) high = std::min(high, zero ? dual.residual[i] + dual.epsilon : fall);
  }
  const bool bracketed = std::isfinite(low) && std::isfinite(high);
  intercept = count > 0 ? sum / count : bracketed ? low / 2 + high / 2 : middle();
}

double dual_objective(const Dual& dual, const Vector& y) {
  return dual.beta.dot(y + dual.residual) / 2 - dual.epsilon * dual.beta.lpNorm<1>();
}

double duality_gap(const Dual& dual) {
  // Σ Cᵢ max(0, |eᵢ| − ε) + ε |βᵢ| − βᵢ eᵢ, with e = y − f. No term is negative.
  const Eigen::ArrayXd error = dual.residual.array() - Optimality(dual).intercept;
  const auto beta = dual.beta.array();
  return (dual.upper.array() * (error.abs() - dual.epsilon).max(0.0) + dual.epsilon * beta.abs() -
          beta * error)
      .sum();
}

}  // namespace mtritc::svr
