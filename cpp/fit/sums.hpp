// Nyström's method for rows that are spread over several machines. Each partition gives its Sums,
// they are added up, and the small problem is solved once.
#pragma once

#include "bases/features.hpp"
#include "fit/fit.hpp"
#include "linalg/pivoted_cholesky.hpp"

namespace mtritc {

/// The factor that defines Φ. Its pivots depend on rounding, and so on the machine, and sums in
/// different bases cannot be added. So it is computed once, and given to the two functions below.
PivotedCholesky landmark_factor(const Gram& landmarks);

/// For one partition. M has its rows, and was given the TargetTotals of all partitions.
Sums partition_sums(const Gram& landmarks, PivotedCholesky factor, const MatrixView& X,
                    const LossOperator& M, const MatrixView& Y);

/// As `fit_path` with the Nyström solver. Throws IndefiniteLoss if H is not semi-definite.
std::vector<Fit> fit_sums(const Gram& landmarks, PivotedCholesky factor, Sums sums,
                          const std::vector<Penalty>& penalties, const FitOptions& options);

}  // namespace mtritc
