// What the square tiles of a BlockCholesky are made and multiplied with.
#pragma once

#include <cmath>

#include "linalg/block_cholesky.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc {

constexpr Index kSide = BlockCholesky::kSide;
constexpr Index kTileArea = kSide * kSide;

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

/// The tile in column `col` of the panel `row`, whose tiles start at `tiles`.
template <class T>
T* tile_at(T* tiles, Index row, Index col) {
  return tiles + (col - row - 1) * kTileArea;
}

/// A tile for the microkernel to fetch ahead, if it exists.
template <class T>
std::span<const T> upcoming(const T* tile, bool exists) {
  return {tile, exists ? static_cast<std::size_t>(kTileArea) : 0};
}

/// out += tile · right, or its transpose's, for an upper triangular tile.
inline void add_triangular(const Matrix& tile, bool transposed, const double* right, Index cols,
                           double* out) {
  constexpr Index kStrip = 24;  // of rows, each of which skips the triangle's zeros
  for (Index top = 0; top < kSide; top += kStrip) {
    if (transposed) {
      simd::multiply_add<double>({&tile(0, top), 1, kSide}, right, cols, kStrip, top + kStrip, cols,
                                 out + top * cols, cols);
    } else {
      simd::multiply_add<double>({&tile(top, top), kSide, 1}, right + top * cols, cols, kStrip,
                                 kSide - top, cols, out + top * cols, cols);
    }
  }
}

}  // namespace mtritc
