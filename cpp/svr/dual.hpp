// The dual of ε-insensitive regression, in β = α − α*:
//
//     maximise  yᵀβ − ε ‖β‖₁ − ½ βᵀKβ,    with Σ β fixed, and lower ≤ β ≤ upper.
#pragma once

#include <limits>
#include <span>

#include "common/matrix.hpp"

namespace mtritc::svr {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A feasible point of the dual. A row whose two bounds are 0 takes no part, but its residual is
/// kept up to date, which is how held-out rows get their predictions.
struct Dual {
  Vector beta;
  Vector residual;  ///< y − Kβ
  Vector lower;
  Vector upper;
  double epsilon = 0;

  [[nodiscard]] Index size() const { return beta.size(); }

  /// What the objective gains by raising βᵢ, per unit; −∞ at the upper bound.
  [[nodiscard]] double rise(Index i) const {
    return beta[i] >= upper[i] ? -kInfinity : residual[i] + (beta[i] < 0 ? epsilon : -epsilon);
  }
  /// What it loses by lowering βᵢ, per unit; +∞ at the lower bound.
  [[nodiscard]] double fall(Index i) const {
    return beta[i] <= lower[i] ? kInfinity : residual[i] + (beta[i] > 0 ? -epsilon : epsilon);
  }

  /// How far up, and down, βᵢ can go before it meets a bound or the kink at 0.
  [[nodiscard]] double ceiling(Index i) const { return beta[i] < 0 ? 0 : upper[i]; }
  [[nodiscard]] double floor(Index i) const { return beta[i] > 0 ? 0 : lower[i]; }

  /// Whether βᵢ is at neither a bound nor the kink.
  [[nodiscard]] bool is_free(Index i) const {
    return beta[i] != 0 && lower[i] < beta[i] && beta[i] < upper[i];
  }
  [[nodiscard]] Indices free_rows() const;

  /// The problem on some rows, with the others held where they are.
  [[nodiscard]] Dual subset(std::span<const Index> rows) const;
};

/// β is optimal when no rise exceeds any fall, and the intercept then lies between them.
struct Optimality {
  explicit Optimality(const Dual& dual);

  double highest_rise = -kInfinity;
  double lowest_fall = kInfinity;
  double intercept = 0;  ///< the mean slope of the free rows, or without any the middle

  /// What libsvm compares with its tolerance.
  [[nodiscard]] double violation() const { return highest_rise - lowest_fall; }
  [[nodiscard]] double middle() const { return highest_rise / 2 + lowest_fall / 2; }
};

/// The dual objective, for Σ β = 0.
double dual_objective(const Dual& dual, const Vector& y);

/// The primal objective at f = Kβ + intercept, less the dual one, for Σ β = 0 and lower = −upper.
double duality_gap(const Dual& dual);

}  // namespace mtritc::svr
