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
  /// Returns the residual of its A-step, diag(weights) Y U − M K B UᵀU − λ1 B.
  Matrix check(Fit& fit) const;

  Workspace& K;
  const LossOperator& M;
  const MatrixView& Y;
  const std::vector<Penalty>& penalties;
  const FitOptions& options;
  double total;       ///< the weighted ‖Y‖²
  double start_norm;  ///< see SearchOptions
  Index weakest = 0;  ///< the index of the weakest penalty
};

std::vector<Fit> fit_direct(const Path& path);
std::vector<Fit> fit_lanczos(const Path& path);

}  // namespace mtritc
