#pragma once

#include <limits>

#include "fit/workspace.hpp"
#include "operators/loss_operator.hpp"
#include "solver/alternation.hpp"

namespace mtritc {

enum class Solver : std::uint8_t {
  direct,
  lanczos,
  nystrom,  ///< for a Workspace with landmarks
};

struct FitOptions {
  Solver solver = Solver::lanczos;
  Index max_rank = std::numeric_limits<Index>::max();
  Index max_rounds = 1000;
  double tolerance = 5e-4;  ///< on the largest error of a prediction, relative to the size of Y
  std::uint64_t seed = 0;
  bool intercept = false;  ///< Nyström only: fit one for each centred target, with no penalty
};

enum class Outcome : std::uint8_t {
  converged,
  round_limit,      ///< `max_rounds` were not enough
  precision_limit,  ///< the ridges are too weak for float64 to reach the tolerance
  memory_limit,     ///< the basis could not grow any further
};

/// The model K B Uᵀ + 1 interceptᵀ, and how it was reached.
struct Fit {
  Matrix B;  ///< centres × k
  Matrix U;  ///< Q × k
  std::vector<Round> history;
  Outcome outcome = Outcome::converged;
  double objective = 0;
  double optimality = 0;  ///< on the reduced problem, unless it was checked on the full one
  Index basis_size = 0;
  Vector intercept{};  ///< one for each target, or empty for zeros
};

/// Minimises eq. (16) for each penalty, all on one basis. Y is N × Q, with NaN where unknown.
/// The exact solvers check a lone fit on the full problem in float64. On a path they check the
/// weakest penalty's, which is the hardest, unless rounding is far below the tolerance.
/// Throws std::invalid_argument if K is not positive semi-definite.
std::vector<Fit> fit_path(Workspace& K, const LossOperator& M, const MatrixView& Y,
                          const std::vector<Penalty>& penalties, const FitOptions& options);

}  // namespace mtritc
