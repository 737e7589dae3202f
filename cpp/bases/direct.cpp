#include "bases/direct.hpp"

#include <algorithm>

#include "kernels/evaluate.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {

DirectFeatures::DirectFeatures(const Gram& gram) {
  Matrix K(gram.size(), gram.size());
  kernel_matrix(gram, K);
  K_ = pivoted_cholesky(std::move(K));
}

Matrix DirectFeatures::loss(const LossOperator& M) const {
  const Index m = K_.rank();
  const Index n = M.size();
  // Wide strips are quicker, and narrow ones share a small matrix among the threads.
  constexpr Index kLarge = 1000;
  const Index step = m < kLarge ? kTile / 2 : 2 * kTile;
  Matrix H(m, m);
  parallel_ranges(m, step, volume(n, m, m), [&](Index col, Index width) {
    Matrix columns(n, width);
    columns(K_.order, Eigen::all) = K_.R.middleRows(col, width).transpose();
    const Matrix image = M.apply(columns)(K_.order, Eigen::all);
    for (Index row = col; row < m; row += step) {  // the factor is zero left of its diagonal
      const Index height = std::min(step, m - row);
      H.block(row, col, height, width) =
          product(K_.R.block(row, row, height, n - row), image.bottomRows(n - row));
    }
  });
  return H;
}

Sums DirectFeatures::sums(const LossOperator& M, const MatrixView& Y) const {
  const Vector& w = M.weights();
  return {loss(M), Matrix(K_.rank(), 0), K_.R * w(K_.order), w.sum(),
          TargetSums::of(Y, w, project(w.asDiagonal() * Y))};
}

Matrix DirectFeatures::project(const MatrixView& C) const {
  return product(K_.R, C(K_.order, Eigen::all));
}

Matrix DirectFeatures::times(const MatrixView& Z) const {
  Matrix result(K_.R.cols(), Z.cols());
  result(K_.order, Eigen::all) = inner(K_.R, Z);
  return result;
}

Matrix DirectFeatures::coefficients(const MatrixView& Z) const {
  Matrix B = Matrix::Zero(K_.R.cols(), Z.cols());
  B(K_.pivots(), Eigen::all) = solve_upper(K_.R.leftCols(K_.rank()), Z);
  return B;
}

}  // namespace mtritc
