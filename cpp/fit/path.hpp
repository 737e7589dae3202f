#pragma once

#include <functional>

#include "fit/fit.hpp"
#include "solver/rank_search.hpp"

namespace mtritc {

/// The arguments of one `fit_path`, and the parts of it that do not depend on the basis.
struct Path {
  Path(Workspace& kernel, const LossOperator& loss, const MatrixView& targets,
       const std::vector<Penalty>& all_penalties, const FitOptions& fit_options);

  /// Solves the reduced problem for every penalty. `coefficients` takes a minimum back to B.
  [[nodiscard]] std::vector<Fit> solve(
      const Reduced& problem,
      const std::function<Matrix(const Alternation&, const Penalty&)>& coefficients) const;

  /// Sets the objective and the optimality of the weakest penalty's fit from the full problem.
  struct Checked {
    Matrix latent;    ///< K B
    Matrix residual;  ///< of the A-step: diag(weights) Y U − M K B UᵀU − λ1 B
  };
  Checked check(Fit& fit) const;

  /// The weak ridge that a penalty's alternation starts from.
  [[nodiscard]] double start_ridge(const Penalty& penalty) const {
    return penalty.ridge(penalty.length(start_norm));
  }

  Workspace& K;
  const LossOperator& M;
  const MatrixView& Y;
  const std::vector<Penalty>& penalties;
  const FitOptions& options;
  double total;                   ///< the weighted ‖Y‖²
  double start_norm;              ///< see SearchOptions
  Index weakest = 0;              ///< the index of the weakest penalty
  const Matrix* start = nullptr;  ///< a U to go on from, in place of the rank search
};

std::vector<Fit> fit_direct(const Path& path);
std::vector<Fit> fit_lanczos(const Path& path);

/// For a Y with NaN in it. `known` has zeros in those cells.
std::vector<Fit> fit_missing(const Path& known, const MatrixView& Y);

}  // namespace mtritc
