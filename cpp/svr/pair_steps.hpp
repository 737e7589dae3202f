#pragma once

#include "svr/dual.hpp"
#include "svr/half_distances.hpp"

namespace mtritc::svr {

/// The most rows that `pair_steps` takes: a row's index shares 32 bits with its score.
constexpr Index kLargestBlock = 16384;

/// A step on n rows takes time in proportion to n plus this.
constexpr Index kStepOverhead = 100;

/// Sequential minimal optimisation, with the second-order choice of pairs of Fan, Chen and Lin
/// (2005). Moves `dual.beta` until the violation is below `tol` or `limit` steps are taken, and
/// returns their number. It works on a float32 copy of the residual, and leaves `dual`'s stale.
Index pair_steps(const HalfDistances& E, Dual& dual, double tol, Index limit);

}  // namespace mtritc::svr
