// What the exact solvers cost, to choose between them. The unit is one float32 operation in a large
// product. These are counts and not timings, so that the choice is the same in every run.
#pragma once

#include "fit/convergence.hpp"

namespace mtritc {

/// Of a Lanczos basis of `size` columns in blocks of `width`, and of the path on it.
double lanczos_cost(const Path& path, double size, Index width, Precision precision);

/// Of computing all of K once.
double kernel_cost(const Path& path);

/// Of bringing a preconditioner to its aim.
double factor_cost(const Path& path, const Task& task, const FactorState& factor, Aim aim);

/// Of one step of Davidson's method, with a preconditioner of this rank and a basis of this size.
double davidson_step_cost(const Path& path, Index width, Index rank, double size);

/// Of all the steps, if they are `pace` times as many as they should be, and of reaching the aim.
double davidson_cost(const Path& path, const Task& task, const FactorState& factor, Aim aim,
                     double pace);

/// What a preconditioner should become, and what that and the steps then cost.
struct FactorPlan : Aim {
  double cost = std::numeric_limits<double>::infinity();
};

/// The cheapest that there is room for.
FactorPlan plan_factor(const Path& path, const Task& task, const FactorState& factor,
                       double pace = 1);

}  // namespace mtritc
