#pragma once

#include <functional>

#include "fit/fit.hpp"
#include "solver/rank_search.hpp"

namespace mtritc {

/// Several penalties to be solved on one reduced problem.
struct PenaltyPath {
  /// `sum_of_squares` is the weighted ‖Y‖², and `kernel_scale` the mean of K's diagonal.
  PenaltyPath(std::vector<Penalty> all_penalties, const FitOptions& fit_options,
              double sum_of_squares, double kernel_scale);

  /// Takes a minimum, as Z and U, back to B.
  using Coefficients = std::function<Matrix(const Matrix& Z, const Matrix& U, const Penalty&)>;

  /// One fit for each penalty.
  [[nodiscard]] std::vector<Fit> solve(const Reduced& problem,
                                       const Coefficients& coefficients) const;

  /// The fits when there is nothing to fit.
  [[nodiscard]] std::vector<Fit> empty_fits(Index centers, Index targets) const;

  /// The weak ridge that a penalty's alternation starts from.
  [[nodiscard]] double start_ridge(const Penalty& penalty) const {
    return penalty.ridge(penalty.length(start_norm));
  }

  std::vector<Penalty> penalties;
  FitOptions options;
  double total;
  double start_norm;              ///< see SearchOptions
  Index weakest = 0;              ///< the index of the weakest penalty
  const Matrix* start = nullptr;  ///< a U to go on from, in place of the rank search
};

/// A PenaltyPath with the data that it is for, all of which it borrows.
struct Path : PenaltyPath {
  Path(Workspace& kernel, const LossOperator& loss, const MatrixView& targets,
       std::vector<Penalty> all_penalties, const FitOptions& fit_options);

  /// The A-step's residual, diag(weights) Y U − M K B UᵀU − λ1 B, where `image` is M K B.
  [[nodiscard]] Matrix latent_residual(const Matrix& B, const Matrix& U, const Matrix& image,
                                       const Penalty& penalty) const;

  struct Checked {
    Matrix latent;    ///< K B
    Matrix residual;  ///< of the A-step
  };

  /// Sets the objective and the optimality of the weakest penalty's fit from the full problem.
  Checked check(Fit& fit) const;

  Workspace& K;
  const LossOperator& M;
  const MatrixView& Y;
};

std::vector<Fit> fit_lanczos(const Path& path);

/// Plain kernel ridge regression, or nothing if the path is more than that, or too ill-conditioned.
std::optional<Fit> fit_ridge(const Path& path);

/// For a Y with NaN in it. `known` has zeros in those cells.
std::vector<Fit> fit_missing(const Path& known, const MatrixView& Y);

}  // namespace mtritc
