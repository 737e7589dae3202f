// What the exact solvers cost, to choose between them. The unit is one float32 operation in a large
// product. These are counts and not timings, so that the choice is the same in every run.
#pragma once

#include "fit/path.hpp"

namespace mtritc {

/// From this multiple of the ridge unit, a few plain Krylov steps make real progress.
constexpr double kKrylovRidge = 0.03;

/// Of a Lanczos basis of `size` columns in blocks of `width`, and of the path on it.
double lanczos_cost(const Path& path, double size, Index width, Precision precision);

/// Of the Cholesky factor for `ridge`: zero if the workspace has it, and infinite if it has no
/// room.
double factor_cost(const Path& path, double ridge);

/// Of one step of Davidson's method that adds `width` columns, with the factor.
double davidson_step_cost(const Path& path, Index width);

/// About how many such steps serve all ridges from `weakest` to `strongest`.
double davidson_steps(double weakest, double strongest);

/// The ridge at which one factor best serves them.
double central_ridge(const Path& path, double weakest, double strongest);

}  // namespace mtritc
