// The factorisation is left-looking, from the last row of tiles to the first:
//   L(j, j)ᵀ L(j, c) = A(j, c) − Σₖ L(k, j)ᵀ L(k, c),  over k > j, for c ≤ j.
#include "linalg/block_cholesky.hpp"

#include <cmath>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

/// out = −in, rounded to T. Entries far below any rounding error become zero, since their products
/// would be subnormal, which is a hundred times slower on some CPUs.
template <class T>
void round_negated(const double* in, T* out, Index count) {
  constexpr double kNegligible = 1e-18;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    out[i] = static_cast<T>(std::abs(in[i]) > kNegligible ? -in[i] : 0.0);
  }
}

}  // namespace

template <class T>
BlockCholesky<T>::BlockCholesky(Index size)
    : size_(size),
      panels_(ceil_div(size, kSide)),
      below_(panels_ * (panels_ - 1) / 2 * kSide * kSide),
      inverses_(panels_) {}

template <class T>
T* BlockCholesky<T>::tile(Index row, Index col) const {
  const Index before = col * (2 * panels_ - col - 1) / 2;
  return below_.data() + (before + row - col - 1) * kSide * kSide;
}

/// Minus the right-hand side of the formula above.
template <class T>
void BlockCholesky<T>::negated_remainder(const Tiles& A, Index row, Index col, double* out) const {
  // A strip of the right operand this deep fills most of the first-level cache.
  constexpr Index kDepth = 768 / sizeof(T);
  A(row, col, out);
  round_negated(out, out, kSide * kSide);
  const Index depth = size_ - (row + 1) * kSide;
  for (Index k = 0; k < depth; k += kDepth) {
    const Index run = std::min(kDepth, depth - k);
    const Index next = std::min(kDepth, depth - k - run) * kSide;
    const T* left = tile(row + 1, row) + k * kSide;
    const T* right = tile(row + 1, col) + k * kSide;
    // Each half of the columns fetches the next run of one operand.
    for (const Index first : {Index{0}, kSide / 2}) {
      simd::multiply_add<T>(
          {left, 1, kSide}, right + first, kSide, kSide, run, kSide / 2, out + first, kSide,
          {(first == 0 ? right : left) + run * kSide, static_cast<std::size_t>(next)});
    }
  }
}

template <class T>
bool BlockCholesky<T>::factor_diagonal(const Tiles& A, Index row) {
  Matrix negated(kSide, kSide);
  negated_remainder(A, row, row, negated.data());
  negated.diagonal().tail(std::max<Index>(0, (row + 1) * kSide - size_)).setConstant(-1);
  const auto R = cholesky(-negated);
  if (!R || !R->allFinite()) return false;
  inverses_[row] = solve_upper(*R, Matrix::Identity(kSide, kSide));
  return true;
}

/// The product with an inverse is in float64: it would magnify the rounding of float32.
template <class T>
void BlockCholesky<T>::factor_tile(const Tiles& A, Index row, Index col) {
  constexpr Index kStrip = 24;  // of rows, each of which skips the triangle's zeros
  thread_local const Buffer<double> scratch(2 * kSide * kSide);
  double* remainder = scratch.data();
  double* solved = remainder + kSide * kSide;
  negated_remainder(A, row, col, remainder);
  std::fill_n(solved, kSide * kSide, 0.0);
  for (Index top = 0; top < kSide; top += kStrip) {
    simd::multiply_add<double>({inverses_[row].data() + top, 1, kSide}, remainder, kSide, kStrip,
                               top + kStrip, kSide, solved + top * kSide, kSide);
  }
  round_negated(solved, tile(row, col), kSide * kSide);
}

template <class T>
std::optional<BlockCholesky<T>> BlockCholesky<T>::factor(Index size, const Tiles& A) {
  BlockCholesky L(size);
  bool definite = L.factor_diagonal(A, L.panels_ - 1);
  for (Index row = L.panels_ - 1; row > 0 && definite; --row) {
    const double flops = volume(2, row, L.panels_ - row, kSide, kSide, kSide);
    parallel_for(row, flops, [&](Index item, int) {
      L.factor_tile(A, row, row - 1 - item);
      // That completes the next diagonal tile's column, so no thread need wait for it.
      if (item == 0) definite = L.factor_diagonal(A, row - 1);
    });
  }
  if (!definite) return std::nullopt;
  return L;
}

template <class T>
Matrix BlockCholesky<T>::solve(const MatrixView& B) const {
  const Index cols = round_up(B.cols(), simd::kColumnStep<T>);
  Matrix X = padded(B, panels_ * kSide, cols);
  Matrix solved(kSide, cols);
  MatrixOf<T> negated(kSide, cols);

  // Solves for the rows of tile j, and takes them out of the `count` tiles of rows from `first`.
  const auto substitute = [&](Index j, bool transposed, Index first, Index count) {
    const Index along = transposed ? 1 : kSide;
    const Index across = transposed ? kSide : 1;
    solved.setZero();
    simd::multiply_add<double>({inverses_[j].data(), along, across}, &X(j * kSide, 0), cols, kSide,
                               kSide, cols, solved.data(), cols);
    X.middleRows(j * kSide, kSide) = solved;
    round_negated(solved.data(), negated.data(), solved.size());
    const auto at = [&](Index i) -> const T* { return transposed ? tile(j, i) : tile(i, j); };
    const auto eliminate = [&](Index item, int) {
      const Index i = first + item;
      const auto next =
          item + 1 < count ? std::span(at(i + 1), kSide * kSide) : std::span<const T>();
      simd::multiply_add<T>({at(i), along, across}, negated.data(), cols, kSide, kSide, cols,
                            &X(i * kSide, 0), cols, next);
    };
    parallel_for(count, streamed(volume(2, count, kSide, kSide, cols)), eliminate,
                 Schedule::blocked);
  };
  for (Index j = panels_ - 1; j >= 0; --j) substitute(j, true, 0, j);
  for (Index j = 0; j < panels_; ++j) substitute(j, false, j + 1, panels_ - 1 - j);
  return X.topLeftCorner(B.rows(), B.cols());
}

template class BlockCholesky<float>;
template class BlockCholesky<double>;

}  // namespace mtritc
