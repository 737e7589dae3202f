// What a Lanczos run that has not finished says about the rest of its way.
#pragma once

#include "bases/lanczos.hpp"
#include "fit/convergence.hpp"

namespace mtritc {

/// A run's state at the weakest ridge that the weakest penalty can reach on it.
struct Forecast {
  Index size = 0;  ///< of the basis
  double ridge = 0;
  double strongest = 0;  ///< about the ridge of the path's last direction that matters
  double error = 0;      ///< of stopping here, in units of the tolerance
  double noise = 0;      ///< of rounding in K V, likewise
};

/// Follows the leading direction's ridge up from `ridge`, as the alternation would, but not past
/// `cap`.
Forecast forecast(const Path& path, const Lanczos& lanczos, double ridge, double cap);

/// The task for Davidson's method, if that is cheaper than to finish the run. `past` has its
/// forecasts so far, in order.
std::optional<Task> hand_over(const Path& path, const Lanczos& lanczos,
                              const std::vector<Forecast>& past);

}  // namespace mtritc
