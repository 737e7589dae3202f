#include "linalg/pivoted_cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/parallel.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

constexpr Index kPanel = 96;

// A row is dependent once this little of its own diagonal entry is left unexplained.
constexpr double kDependent = 2e-15;

// Negative remainders, as shares of the largest diagonal entry: more than float64's rounding, and
// more than float32's.
constexpr double kCoarse = 1e-12;
constexpr double kClearlyNegative = 1e-6;
constexpr double kAboveNoise = 4;  // a pivot must be this many times such a remainder

/// Exchanges rows and columns i < j of a symmetric matrix that is held in its upper triangle.
void swap_symmetric(Matrix& K, Index i, Index j) {
  const Index tail = K.cols() - j - 1;
  std::swap(K(i, i), K(j, j));
  for (Index k = 0; k < i; ++k) std::swap(K(k, i), K(k, j));
  for (Index k = i + 1; k < j; ++k) std::swap(K(i, k), K(k, j));
  K.row(i).tail(tail).swap(K.row(j).tail(tail));
}

/// Takes rows [from, to) of the factor out of the square that follows them.
void update_trailing(Matrix& K, Index from, Index to) {
  const Index rest = K.rows() - to;
  const auto panel = K.block(from, to, to - from, rest);
  parallel_ranges(rest, kPanel, volume(rest, panel.size()), [&](Index first, Index count) {
    add_inner(K.block(to + first, to + first, count, rest - first), -panel.middleCols(first, count),
              panel.rightCols(rest - first));
  });
}

}  // namespace

Matrix PivotedCholesky::solve(const MatrixView& B) const {
  const Indices rows = pivots();
  const MatrixView square = R.leftCols(rank());
  Matrix X = Matrix::Zero(B.rows(), B.cols());
  X(rows, Eigen::all) = solve_upper(square, solve_upper_transposed(square, B(rows, Eigen::all)));
  return X;
}

PivotedCholesky pivoted_cholesky(Matrix K) {
  const Index n = K.rows();
  Indices order(n);
  std::iota(order.begin(), order.end(), 0);
  Vector left = K.diagonal();  // what the rows so far leave of the diagonal
  Vector floor = kDependent * left.cwiseAbs();
  const double largest = left.cwiseAbs().maxCoeff();

  Index rank = 0;
  for (Index panel = 0; rank < n; ++rank) {
    if (rank == panel + kPanel) update_trailing(K, std::exchange(panel, rank), rank);
    Index pivot = 0;
    if (!((left - floor).tail(n - rank).maxCoeff(&pivot) > 0)) break;
    pivot += rank;
    // A negative remainder shows how coarsely K was rounded. Pivots that small would magnify it.
    const double noise = -left.tail(n - rank).minCoeff();
    if (noise > kCoarse * largest && left[pivot] < kAboveNoise * noise) break;
    if (pivot != rank) {
      swap_symmetric(K, rank, pivot);
      std::swap(left[rank], left[pivot]);
      std::swap(floor[rank], floor[pivot]);
      std::swap(order[rank], order[pivot]);
    }
    auto row = K.row(rank).tail(n - rank - 1);
    for (Index k = panel; k < rank; ++k) row -= K(k, rank) * K.row(k).tail(row.size());
    K(rank, rank) = std::sqrt(left[rank]);
    row /= K(rank, rank);
    left.tail(row.size()) -= row.cwiseAbs2().transpose();
  }
  require(rank == n || left.tail(n - rank).minCoeff() >= -kClearlyNegative * largest,
          "The kernel matrix is not positive semi-definite.");

  K.conservativeResize(rank, Eigen::NoChange);
  K.triangularView<Eigen::StrictlyLower>().setZero();
  return {std::move(K), std::move(order)};
}

}  // namespace mtritc
