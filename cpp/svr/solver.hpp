#pragma once

#include "svr/dual.hpp"
#include "svr/kernel_source.hpp"

namespace mtritc::svr {

struct SolverOptions {
  double tol = 1e-3;       ///< on the violation, as in libsvm
  Index max_steps = -1;    ///< pair steps for each problem; if negative, 10⁷ + 1000 N
  double block_bytes = 0;  ///< for the working sets' matrices, all threads together
};

enum class Stop : std::uint8_t {
  converged,
  precision_limit,  ///< rounding in Kβ is above the tolerance
  iteration_limit,
};

struct SolverSummary {
  Index steps = 0;
  Stop stop = Stop::converged;
};

/// Solves several duals on one kernel matrix, each from where it stands.
///
/// In a round, each problem optimises a working set of some thousands of rows whose matrix is in
/// memory. Then one product with K updates every residual, so the problems share the kernel work.
/// Steps are counted on from `summaries`, if there are any.
std::vector<SolverSummary> solve(const KernelSource& K, std::span<Dual> duals,
                                 const SolverOptions& options,
                                 std::vector<SolverSummary> summaries = {});

}  // namespace mtritc::svr
