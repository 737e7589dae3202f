#include "bases/direct.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

/// The lower triangle of ΦᵀMΦ, where Φ is the factor's transpose with its rows put back in order.
Matrix project_loss(const PivotedCholesky& K, const LossOperator& M) {
  const Index m = K.rank();
  const Index n = M.size();
  const Index step = m < 1000 ? 48 : 192;
  Matrix H(m, m);
  parallel_ranges(m, step, volume(n, m, m), [&](Index col, Index width) {
    Matrix columns(n, width);
    columns(K.order, Eigen::all) = K.R.middleRows(col, width).transpose();
    const Matrix image = M.apply(columns)(K.order, Eigen::all);
    for (Index row = col; row < m; row += step) {  // the factor is zero left of its diagonal
      const Index height = std::min(step, m - row);
      H.block(row, col, height, width) =
          product(K.R.block(row, row, height, n - row), image.bottomRows(n - row));
    }
  });
  return H;
}

}  // namespace

DirectBasis::DirectBasis(const PivotedCholesky& K, const LossOperator& M)
    : K_(K), M_(M), rotation_(project_loss(K, M)) {}

Reduced DirectBasis::reduce(const MatrixView& Y) const {
  const Matrix weighted = M_.weights().asDiagonal() * Y;
  Reduced problem{rotation_.tridiagonal(),
                  rotation_.rotate(product(K_.R, weighted(K_.order, Eigen::all))),
                  weighted.cwiseProduct(Y).sum()};
  problem.H.make_definite();
  return problem;
}

Matrix DirectBasis::coefficients(const MatrixView& Z) const {
  const Indices pivots(K_.order.begin(), K_.order.begin() + K_.rank());
  Matrix B = Matrix::Zero(M_.size(), Z.cols());
  B(pivots, Eigen::all) = solve_upper(K_.R.leftCols(K_.rank()), rotation_.rotate_back(Z));
  return B;
}

Matrix DirectBasis::values(const MatrixView& Z) const {
  Matrix result(M_.size(), Z.cols());
  result(K_.order, Eigen::all) = inner(K_.R, rotation_.rotate_back(Z));
  return result;
}

}  // namespace mtritc
