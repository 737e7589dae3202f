// The objective is not convex: it has local minima of different ranks.
#pragma once

#include <optional>

#include "solver/alternation.hpp"

namespace mtritc {

/// A U from elsewhere, which the search tries as a move.
struct Guess {
  Matrix U;
  bool is_start = false;  ///< it was built from the directions that pay, so the search starts there
};

struct SearchOptions {
  Index max_rank;
  Index max_rounds;
  double tolerance;   ///< on Z, relatively
  double start_norm;  ///< a generous guess at the fit's norm in K's space: it sets the first ridge
  const Matrix* start = nullptr;  ///< if set, the alternation goes on from this U, with no search
  std::optional<Guess> guess = {};
};

struct Minimum {
  Alternation state;
  bool converged;
};

/// Minimises the reduced objective from the full-rank solution at a weak ridge, or with many
/// targets from the directions that pay. Then it tries other ridges, fewer directions and more, and
/// keeps whatever lowers the objective. The result borrows `problem`.
Minimum minimize(const Reduced& problem, const Penalty& penalty, const SearchOptions& options);

}  // namespace mtritc
