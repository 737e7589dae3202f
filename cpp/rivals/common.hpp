#pragma once

#include "linalg/pivoted_cholesky.hpp"

namespace mtritc::rivals {

/// How an iteration ended.
struct Summary {
  double objective = 0;
  double error = 0;  ///< what the tolerance is compared with
  Index iterations = 0;
  bool converged = false;
};

/// tr(AᵀB).
inline double dot(const Matrix& A, const Matrix& B) { return A.cwiseProduct(B).sum(); }

/// A solution of A X = B from A's factor. Rows that depend on the others are zero.
Matrix solve(const PivotedCholesky& factor, const Matrix& B);

}  // namespace mtritc::rivals
