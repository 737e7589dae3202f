#pragma once

#include "common/matrix.hpp"

namespace mtritc::learning {

struct Inverse {
  Matrix matrix;
  double log_determinant = 0;  ///< of the matrix that was inverted
};

/// Inverts a symmetric matrix in n³ operations, with the same bits on any number of threads.
/// Throws std::invalid_argument unless it is positive definite.
Inverse invert(const MatrixView& C);

}  // namespace mtritc::learning
