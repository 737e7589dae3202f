// The start of the Lanczos run from which the evidence is estimated.
#pragma once

#include "fit/workspace.hpp"

namespace mtritc::evidence {

/// `count` random columns z for Hutchinson's estimator: the mean of zᵀ W f(K W) z is tr f(K W).
///
/// Row i is a copy of row original[i], and gets its numbers. They are dealt in an order that the
/// data fixes, so neither the order of the rows nor their units change them.
Matrix trace_probes(Workspace& K, const Vector& weights, const MatrixView& Y,
                    const Indices& original, Index count);

/// Y on up to `start.cols()` orthonormal directions, without those of hardly any variance. They are
/// Yᵀ W start, turned towards Y's principal directions by `iterations` of the power method.
Matrix principal_scores(const MatrixView& Y, const Vector& weights, const MatrixView& start,
                        int iterations);

}  // namespace mtritc::evidence
