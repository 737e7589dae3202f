#pragma once

#include "svr/dual.hpp"
#include "svr/half_distances.hpp"

namespace mtritc::svr {

/// Solves a dual whose whole matrix is in memory, until its violation is below `tol` or `limit`
/// pair steps are taken, and returns their number. The residual is left stale.
///
/// Pair steps find out which rows are free, but crawl when those rows' matrix is nearly singular,
/// as with a linear kernel or a large C. So whenever they have cost more than a Newton step on the
/// free rows would, that step is taken.
///
/// With few free rows a much better answer costs little, and it then goes on to `finer_tol`.
Index solve_block(const HalfDistances& E, Dual& dual, double tol, double finer_tol, Index limit);

}  // namespace mtritc::svr
