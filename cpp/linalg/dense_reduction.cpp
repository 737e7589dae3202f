#include "linalg/dense_reduction.hpp"

#include <algorithm>
#include <ranges>

#include "common/parallel.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

constexpr Index kStrip = 96;

/// Calls body(first, count) on strips of a trailing square of `size` rows. They are counted from
/// the last row, so the diagonal blocks, which are kept whole, stay the same as the square shrinks.
void for_strips(Index size, double flops, const std::function<void(Index, Index)>& body) {
  parallel_ranges(size, kStrip, flops,
                  [&](Index from_end, Index count) { body(size - from_end - count, count); });
}

/// A ← Qᵀ A Q, which is A − V Wᵀ − W Vᵀ with X = A V T and W = X − ½ V Tᵀ Vᵀ X.
void reflect_both_sides(MatrixSlot A, const BlockReflector& Q) {
  const Index n = A.rows();
  const double flops = volume(2, n, Q.V.size());
  const Matrix VT = product(Q.V, Q.T);
  Matrix W = Matrix::Zero(n, VT.cols());
  for_strips(n, flops, [&](Index first, Index count) {
    const Index end = first + count;
    add_product(W.middleRows(first, count), A.block(first, 0, count, end), VT.topRows(end));
    add_inner(W.middleRows(first, count), A.block(end, first, n - end, count),
              VT.bottomRows(n - end));
  });
  add_product(W, Q.V, -0.5 * inner(VT, W));

  Matrix left(n, 2 * W.cols());
  Matrix right(2 * W.cols(), n);
  left << Q.V, W;
  right << -W.transpose(), -Q.V.transpose();
  for_strips(n, flops, [&](Index first, Index count) {
    add_product(A.block(first, 0, count, first + count), left.middleRows(first, count),
                right.leftCols(first + count));
  });
}

}  // namespace

Band DenseReduction::to_band(Matrix& A) {
  const Index m = A.rows();
  // A wider band makes these products quicker, and the serial band reduction slower.
  constexpr Index kLarge = 1500;
  const Index width = m < kLarge ? 16 : 32;
  for_strips(m, 0, [&](Index first, Index count) {
    auto square = A.block(first, first, count, count);
    square = Matrix(square.selfadjointView<Eigen::Lower>());
  });
  for (Index col = 0; col + width + 1 < m; col += width) {
    const Index rest = m - col - width;
    panels_.push_back(triangularize(A.block(col + width, col, rest, width)));
    reflect_both_sides(A.bottomRightCorner(rest, rest), panels_.back());
  }
  Band band{Matrix::Zero(m, width + 1)};
  for (Index j = 0; j < m; ++j) {
    const Index count = std::min(width + 1, m - j);
    band.columns.row(j).head(count) = A.col(j).segment(j, count);
  }
  A.resize(0, 0);
  return band;
}

Matrix DenseReduction::rotate(Matrix X) const {
  // A product is several times as fast as the reflectors, so for a wide X it pays to form O.
  if (X.cols() > 2 * X.rows()) return product(rotate(Matrix::Identity(X.rows(), X.rows())), X);
  for (const auto& [V, T] : panels_) {
    auto rows = X.bottomRows(V.rows());
    add_product(rows, V, -inner(T, inner(V, rows)));
  }
  return band_.rotate(X);
}

Matrix DenseReduction::rotate_back(const MatrixView& X) const {
  Matrix result = band_.rotate_back(X);
  for (const auto& [V, T] : std::views::reverse(panels_)) {
    auto rows = result.bottomRows(V.rows());
    add_product(rows, V, -product(T, inner(V, rows)));
  }
  return result;
}

}  // namespace mtritc
