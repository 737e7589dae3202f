#include "rivals/common.hpp"

#include "linalg/small.hpp"

namespace mtritc::rivals {

Matrix solve(const PivotedCholesky& factor, const Matrix& B) {
  const Indices rows = factor.pivots();
  const MatrixView R = factor.R.leftCols(factor.rank());
  Matrix X = Matrix::Zero(B.rows(), B.cols());
  X(rows, Eigen::all) = solve_upper(R, solve_upper_transposed(R, B(rows, Eigen::all)));
  return X;
}

}  // namespace mtritc::rivals
