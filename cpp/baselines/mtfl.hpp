#pragma once

#include <array>

#include "baselines/common.hpp"

namespace mtritc::baselines {

/// Robust multi-task feature learning. It minimises, over P and O (both d × Q),
///
///     Σᵢ wᵢ ‖xᵢ (P + O) − yᵢ‖² + alpha Σ ‖row of P‖ + outlier_alpha Σ ‖column of O‖.
///
/// The method is ADMM, whose exact least-squares step is not slowed by correlated features, as
/// gradient steps are. Each `solve` starts from the last one's answer.
class Mtfl {
 public:
  Mtfl(const MatrixView& X, const MatrixView& Y, const Vector& weights);

  /// Iterates until the duality gap is below `tolerance` times the objective.
  Summary solve(double alpha, double outlier_alpha, double tolerance, Index max_iterations);

  [[nodiscard]] const Matrix& shared() const { return parts_[0].value; }
  [[nodiscard]] const Matrix& outliers() const { return parts_[1].value; }

 private:
  /// P or O, with its multiplier and its step size.
  struct Part {
    bool by_rows = true;
    Matrix value, dual;
    double alpha = 0;
    double step = 0;  ///< 1/ρ

    /// The length of each row or column, whichever this part's penalty sums.
    [[nodiscard]] Vector lengths(const Matrix& A) const;
    void advance(const Matrix& correlation);
  };

  void choose_steps();

  /// The objective and the gap, by the dual point that `residual` gives. `correlation` is 2 Aᵀ
  /// residual.
  [[nodiscard]] Summary assess(const Matrix& residual, const Matrix& correlation) const;

  // The loss is ‖A W − T‖² + rest, where A has no more rows than X has rows or columns.
  Matrix A_, T_;
  double rest_ = 0;
  double total_ = 0;
  Matrix outer_;  // A Aᵀ
  double shift_ = 0;
  PivotedCholesky shifted_;  // of A Aᵀ + shift · I
  std::array<Part, 2> parts_;
};

}  // namespace mtritc::baselines
