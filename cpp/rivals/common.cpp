#include "rivals/common.hpp"

#include "linalg/small.hpp"

namespace mtritc::rivals {

Indices pivots(const PivotedCholesky& factor) {
  return {factor.order.begin(), factor.order.begin() + factor.rank()};
}

Matrix solve(const PivotedCholesky& factor, const Matrix& B) {
  const Indices rows = pivots(factor);
  const MatrixView R = factor.R.leftCols(factor.rank());
  Matrix X = Matrix::Zero(B.rows(), B.cols());
  X(rows, Eigen::all) = solve_upper(R, solve_upper_transposed(R, B(rows, Eigen::all)));
  return X;
}

}  // namespace mtritc::rivals
