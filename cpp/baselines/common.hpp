#pragma once

#include "linalg/pivoted_cholesky.hpp"

namespace mtritc::baselines {

/// How an iteration ended.
struct Summary {
  double objective = 0;
  double error = 0;  ///< what the tolerance is compared with
  Index iterations = 0;
  bool converged = false;
};

/// tr(AᵀB).
inline double dot(const Matrix& A, const Matrix& B) { return A.cwiseProduct(B).sum(); }

}  // namespace mtritc::baselines
