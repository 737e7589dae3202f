#include "bases/nystrom.hpp"

#include <algorithm>
#include <utility>

#include "bases/nystrom_sum.hpp"
#include "common/buffer.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {

NystromFeatures::NystromFeatures(const Gram& landmarks, const Gram::Rows& rows)
    : NystromFeatures(landmarks, DirectFeatures(landmarks), rows) {}

NystromFeatures::NystromFeatures(const Gram& landmarks, DirectFeatures factored,
                                 const Gram::Rows& rows)
    : landmarks_(std::move(factored)),
      pivots_(landmarks.subset(landmarks_.factor().pivots())),
      rows_(rows) {
  require(pivots_.size() > 0, "The kernel is zero on every landmark.");
}

/// The result lasts until this thread calls again. Where malloc hands memory straight back to the
/// system, a new matrix for each strip of rows would cost a page fault a page.
Eigen::Map<Matrix> NystromFeatures::kernel_rows(Index first, Index count) const {
  thread_local const Buffer<double> scratch(kTile * kTile);
  thread_local Vector strip;
  if (strip.size() < count * pivots_.size()) strip.resize(count * pivots_.size());
  const Eigen::Map<Matrix> tile(scratch.data(), count, kTile);
  Eigen::Map<Matrix> result(strip.data(), count, pivots_.size());
  for (Index col = 0; col < pivots_.size(); col += kTile) {
    pivots_.tile(rows_, first, count, col / kTile, scratch.data());
    const Index width = std::min(kTile, pivots_.size() - col);
    result.middleCols(col, width) = tile.leftCols(width);
  }
  return result;
}

Sums NystromFeatures::sums(const LossOperator& M, const MatrixView& Y) const {
  const Vector& w = M.weights();
  const Index thin = M.target_factor().cols();
  Matrix C(Y.rows(), thin + 1 + Y.cols());
  C.leftCols(thin) = M.target_factor();
  C.col(thin) = w;
  C.rightCols(Y.cols()) = w.asDiagonal() * Y;
  auto [square, projected] = nystrom_sum(pivots_, R(), rows_, M, C);
  return {std::move(square), projected.leftCols(thin), projected.col(thin), w.sum(),
          TargetSums::of(Y, w, projected.rightCols(Y.cols()))};
}

Matrix NystromFeatures::project(const MatrixView& C) const {
  std::vector<Matrix> parts(thread_count(), Matrix::Zero(pivots_.size(), C.cols()));
  const auto add_strip = [&](Index strip, int thread) {
    const Index count = std::min(kTile, C.rows() - strip * kTile);
    add_inner(parts[thread], kernel_rows(strip * kTile, count), C.middleRows(strip * kTile, count));
  };
  parallel_for(ceil_div(C.rows(), kTile), volume(50, C.rows(), pivots_.size()), add_strip,
               Schedule::fixed);
  for (Index thread = 1; thread < std::ssize(parts); ++thread) parts[0] += parts[thread];
  return solve_upper_transposed(R(), parts[0]);
}

Matrix NystromFeatures::times(const MatrixView& Z) const {
  const Matrix B = solve_upper(R(), Z);
  Matrix result(rows_.size(), Z.cols());
  parallel_ranges(rows_.size(), kTile, volume(50, rows_.size(), B.rows()),
                  [&](Index first, Index count) {
                    result.middleRows(first, count) = product(kernel_rows(first, count), B);
                  });
  return result;
}

Matrix NystromFeatures::coefficients(const MatrixView& Z) const {
  return landmarks_.coefficients(Z);
}

}  // namespace mtritc
