#include "bases/nystrom.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bases/lower_sum.hpp"
#include "common/buffer.hpp"
#include "common/monitor.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

/// One of the calling thread's two spare matrices. Where malloc hands memory straight back to the
/// system, as in Dask's workers, a new one for each strip of rows would cost a page fault a page.
Eigen::Map<Matrix> spare_strip(int which, Index rows, Index cols) {
  thread_local std::array<Vector, 2> spares;
  Vector& spare = spares.at(which);
  if (spare.size() < rows * cols) spare.resize(rows * cols);
  return {spare.data(), rows, cols};
}

}  // namespace

NystromFeatures::NystromFeatures(const Gram& landmarks, const Gram::Rows& rows)
    : NystromFeatures(landmarks, DirectFeatures(landmarks), rows) {}

NystromFeatures::NystromFeatures(const Gram& landmarks, DirectFeatures factored,
                                 const Gram::Rows& rows)
    : landmarks_(std::move(factored)),
      pivots_(landmarks.subset(landmarks_.factor().pivots())),
      rows_(rows) {
  require(pivots_.size() > 0, "The kernel is zero on every landmark.");
  // Summing KᵀK first and whitening afterwards is half the work, but it loses as many digits as the
  // landmarks' matrix has in its condition number. So each block is whitened by the large pivots
  // alone, until those that are left span less than kPivotRange.
  constexpr double kPivotRange = 1e3;
  constexpr Index kSpare = 8;  // more, since the largest eigenvalues are far above their pivots
  const Vector pivots = R().diagonal().cwiseAbs2();
  head_ =
      std::min(pivots.size(), kSpare + (pivots.array() > kPivotRange * pivots.minCoeff()).count());
}

/// The result lasts until this thread calls again.
Eigen::Map<Matrix> NystromFeatures::kernel_rows(const Gram::Rows& rows, Index first,
                                                Index count) const {
  thread_local const Buffer<double> scratch(kTile * kTile);
  const Eigen::Map<Matrix> tile(scratch.data(), count, kTile);
  Eigen::Map<Matrix> result = spare_strip(0, count, pivots_.size());
  for (Index col = 0; col < pivots_.size(); col += kTile) {
    pivots_.tile(rows, first, count, col / kTile, scratch.data());
    const Index width = std::min(kTile, pivots_.size() - col);
    result.middleCols(col, width) = tile.leftCols(width);
  }
  return result;
}

/// Adds the rows of S0 K(rows, landmarks) from `first` on to `sums`.
void NystromFeatures::add_neighbors(const Graph& graph, Index first, MatrixSlot sums) const {
  constexpr Index kBatch = 24;  // their kernel rows stay in the second-level cache
  const Index end = graph.offsets[first + sums.rows()];
  Index row = first;
  for (Index edge = graph.offsets[first]; edge < end; edge += kBatch) {
    const Index size = std::min(kBatch, end - edge);
    const Eigen::Map<Matrix> K =
        kernel_rows(rows_.subset(std::span(graph.indices).subspan(edge, size)), 0, size);
    for (Index e = 0; e < size; ++e) {
      while (edge + e >= graph.offsets[row + 1]) ++row;
      sums.row(row - first) += K.row(e);
    }
  }
}

void NystromFeatures::whiten_head(MatrixSlot block) const {
  const Index tail = block.cols() - head_;
  block.leftCols(head_) =
      solve_upper_transposed(R().topLeftCorner(head_, head_), block.leftCols(head_).transpose())
          .transpose();
  add_product(block.rightCols(tail), -block.leftCols(head_), R().topRightCorner(head_, tail));
}

Matrix NystromFeatures::sparse_loss(const LossOperator& M) const {
  const Index m = pivots_.size();
  LowerSum sum(m);
  for (Index top = 0; top < rows_.size(); top += sum.capacity()) {
    const Index height = std::min(sum.capacity(), rows_.size() - top);
    parallel_ranges(height, kTile, volume(100, height, m), [&](Index first, Index count) {
      Eigen::Map<Matrix> image = spare_strip(1, count, m);
      image.setZero();
      if (M.lambda3() > 0) {
        add_neighbors(M.graph(), top + first, image);
        whiten_head(image);
      }
      Eigen::Map<Matrix> own = kernel_rows(rows_, top + first, count);
      whiten_head(own);
      image = M.diagonal().segment(top + first, count).asDiagonal() * own - M.lambda3() * image;
      sum.set_rows(first, own, image);
    });
    sum.add_block(height);
    poll(1);
  }

  const Index tail = m - head_;
  const MatrixView rest = R().bottomRightCorner(tail, tail);
  Matrix H = sum.result();
  for (int side = 0; side < 2; ++side) {
    H.bottomRows(tail) = solve_upper_transposed(rest, H.bottomRows(tail));
    H.transposeInPlace();
  }
  return H;
}

Matrix NystromFeatures::loss(const LossOperator& M) const {
  Matrix H = sparse_loss(M);
  const Matrix thin = project(M.target_factor());
  add_product(H, thin, -thin.transpose());
  return H;
}

Matrix NystromFeatures::project(const MatrixView& C) const {
  std::vector<Matrix> sums(thread_count(), Matrix::Zero(pivots_.size(), C.cols()));
  if (C.cols() == 0) return sums[0];
  const auto add_strip = [&](Index strip, int thread) {
    const Index count = std::min(kTile, C.rows() - strip * kTile);
    add_inner(sums[thread], kernel_rows(rows_, strip * kTile, count),
              C.middleRows(strip * kTile, count));
  };
  parallel_for(ceil_div(C.rows(), kTile), volume(50, C.rows(), pivots_.size()), add_strip,
               Schedule::fixed);
  for (Index thread = 1; thread < std::ssize(sums); ++thread) sums[0] += sums[thread];
  return solve_upper_transposed(R(), sums[0]);
}

Matrix NystromFeatures::times(const MatrixView& Z) const {
  const Matrix B = solve_upper(R(), Z);
  Matrix result(rows_.size(), Z.cols());
  parallel_ranges(rows_.size(), kTile, volume(50, rows_.size(), B.rows()),
                  [&](Index first, Index count) {
                    result.middleRows(first, count) = product(kernel_rows(rows_, first, count), B);
                  });
  return result;
}

Matrix NystromFeatures::coefficients(const MatrixView& Z) const {
  return landmarks_.coefficients(Z);
}

}  // namespace mtritc
