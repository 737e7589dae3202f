#pragma once

#include <functional>

#include "fit/fit.hpp"
#include "solver/rank_search.hpp"

namespace mtritc {

/// Throws std::invalid_argument if the fit has overflowed.
void require_finite(const Fit& fit);

/// Several penalties to be solved on one reduced problem.
struct PenaltyPath {
  /// `sum_of_squares` is the weighted ‖Y‖², and `kernel_scale` the mean of K's diagonal.
  PenaltyPath(std::vector<Penalty> all_penalties, const FitOptions& fit_options,
              double sum_of_squares, double kernel_scale, double mean_weight = 1);

  /// Takes a minimum, as Z and U, back to B.
  using Coefficients = std::function<Matrix(const Matrix& Z, const Matrix& U)>;

  /// One fit for each penalty. `guess` is for the weakest one's search.
  [[nodiscard]] std::vector<Fit> solve(const Reduced& problem, const Coefficients& coefficients,
                                       const std::optional<Guess>& guess = {}) const;

  /// The fits when there is nothing to fit.
  [[nodiscard]] std::vector<Fit> empty_fits(Index centers, Index targets) const;

  /// The weak ridge that a penalty's alternation starts from.
  [[nodiscard]] double start_ridge(const Penalty& penalty) const {
    return penalty.ridge(penalty.length(start_norm));
  }

  /// What a ridge is weak or strong against.
  [[nodiscard]] double ridge_unit() const { return ridge_unit_; }

  /// How many times a relative error of the fit at this ridge can show in a prediction.
  [[nodiscard]] double error_gain(double ridge) const;

  /// The alternation's, on Z. The rest of the tolerance is left to the basis.
  [[nodiscard]] double round_tolerance() const { return options.tolerance / 5; }

  std::vector<Penalty> penalties;
  FitOptions options;
  double total;
  double start_norm;              ///< see SearchOptions
  Index weakest = 0;              ///< the index of the weakest penalty
  const Matrix* start = nullptr;  ///< a U to go on from, in place of the rank search

 private:
  double ridge_unit_;
};

/// A PenaltyPath with the data that it is for, all of which it borrows.
struct Path : PenaltyPath {
  Path(Workspace& kernel, const LossOperator& loss, const MatrixView& targets,
       std::vector<Penalty> all_penalties, const FitOptions& fit_options);

  /// The diagonal that stands in for ridge · M⁻¹ in a preconditioner.
  [[nodiscard]] Vector ridges_by_row(double ridge) const {
    return ridge * M.diagonal().cwiseInverse();
  }

  /// For the targets' solve with M: far below the fit's own, as far as float64 goes.
  [[nodiscard]] double loss_tolerance() const { return std::max(1e-3 * options.tolerance, 1e-14); }

  /// Sets the objective and the optimality of the weakest penalty's fit from the full problem,
  /// given `latent` = K B. Returns the A-step's residual, diag(weights) Y U − M K B UᵀU − λ1 B.
  Matrix check(Fit& fit, const Matrix& latent) const;

  Workspace& K;
  const LossOperator& M;
  const MatrixView& Y;
};

/// By Lanczos, or by `fit_weak_ridges` where that is cheaper.
std::vector<Fit> fit_lanczos(const Path& path);

struct Task;

/// By Davidson's method, for about this task. Nothing if that stalls.
std::optional<std::vector<Fit>> fit_weak_ridges(const Path& path, const Task& task);

/// By Davidson's method on the directions that pay. Nothing if they are too many, or if it stalls.
std::optional<std::vector<Fit>> fit_many_targets(const Path& path);

/// Plain kernel ridge regression, or nothing if the path is more than that, or too ill-conditioned.
std::optional<Fit> fit_ridge(const Path& path);

/// For a Y with NaN in it. `known` has zeros in those cells.
std::vector<Fit> fit_missing(const Path& known, const MatrixView& Y);

}  // namespace mtritc
