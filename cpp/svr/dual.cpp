#include "svr/dual.hpp"

#include <algorithm>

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
  for (Index i = 0; i < dual.size(); ++i) {
    const double rise = dual.rise(i);
    const double fall = dual.fall(i);
    highest_rise = std::max(highest_rise, rise);
    lowest_fall = std::min(lowest_fall, fall);
    if (dual.is_free(i)) {
      sum += rise;
      ++count;
    }
  }
  intercept = count > 0 ? sum / count : middle();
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
