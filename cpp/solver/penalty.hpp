#pragma once

#include <algorithm>
#include <cmath>

namespace mtritc {

/// λ1 ‖Z‖² + Σⱼ (λ2 tⱼ + frobenius · tⱼ²), where tⱼ is the length of column j of U.
/// MTR-ITC has frobenius = 0. With λ2 = 0 as well, U stays the identity: kernel ridge regression.
struct Penalty {
  double lambda1 = 1;
  double lambda2 = 1;
  double frobenius = 0;

  [[nodiscard]] bool learns_structure() const { return lambda2 > 0 || frobenius > 0; }

  /// What a column of U of length t costs.
  [[nodiscard]] double cost(double t) const { return t * (lambda2 + frobenius * t); }

  /// That column's entry of λ2 D in the U-step, eq. (8). No ζ is needed: null columns are dropped.
  [[nodiscard]] double weight(double t) const { return lambda2 / (2 * t) + frobenius; }

  /// Rebalancing: the t that minimises λ1 s²/t² + cost(t), for a direction of norm s in K's space.
  [[nodiscard]] double length(double s) const {
    if (!learns_structure()) return 1;
    const double pull = 2 * lambda1 * s * s;  // = λ2 t³ + 2 frobenius t⁴ at the minimum
    if (pull == 0) return 0;
    double t = std::min(std::cbrt(pull / lambda2), std::pow(pull / (2 * frobenius), 0.25));
    for (int newton = 0; newton < 6; ++newton) {
      t -= (t * (lambda2 + 2 * frobenius * t) - pull / (t * t)) / (3 * lambda2 + 8 * frobenius * t);
    }
    return t;
  }

  /// Along a column of length t, the model is kernel ridge regression with this ridge.
  [[nodiscard]] double ridge(double t) const { return lambda1 / (t * t); }
};

}  // namespace mtritc
