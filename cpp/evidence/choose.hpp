#pragma once

#include "fit/workspace.hpp"
#include "solver/penalty.hpp"

namespace mtritc::evidence {

/// The λ1 of greatest marginal likelihood, beside the other two weights of `penalty`.
///
/// Along a direction y of the targets, a fit is kernel ridge regression, with a ridge r that λ1
/// decides. That is the mean of a Gaussian process. With its amplitude at the best value, minus
/// twice its log likelihood for each sample is (Rasmussen and Williams, eq. 5.8)
///
///     log J(r) + log det(I + K W / r) / samples,    J(r) = r yᵀ W (K W + r I)⁻¹ y.
///
/// One short block Lanczos run gives both terms at every r, for Y's leading directions. The graph
/// penalties are left out. Y is finite, and row i is a copy of row original[i].
double choose_lambda1(Workspace& K, const Vector& weights, const MatrixView& Y,
                      const Indices& original, double samples, const Penalty& penalty);

}  // namespace mtritc::evidence
