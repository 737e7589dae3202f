// The innermost loop of every hot product, and of every distance: a block of sums held in vector
// registers. Eigen's own product packs its operands first, which halves the speed of thin ones.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <type_traits>

#include "linalg/simd.hpp"

namespace mtritc::simd {

/// Entry (i, k) is data[i * row_stride + k * depth_stride], so it can be a transpose.
template <class T>
struct Strided {
  const T* data;
  Index row_stride;
  Index depth_stride;
};

/// Memory that will be read next, to be fetched a little at each step while the arithmetic runs.
struct Prefetch {
  std::uintptr_t address;
  Index bytes_per_step;
  EIGEN_ALWAYS_INLINE void step() {
#ifdef __GNUC__
    __builtin_prefetch(std::bit_cast<const char*>(address), 0, 2);
#endif

    address += bytes_per_step;
  }
};
struct NoPrefetch {
  void step() {}
};

// The terms that a block can sum. P is a Packets, and the compiler fuses each product with its sum.

struct Multiply {
  template <class P, class V>
  static EIGEN_ALWAYS_INLINE V add(const V& sum, const V& a, const V& b) {
    return sum + a * b;
  }
};

struct SquaredDifference {
  template <class P, class V>
  static EIGEN_ALWAYS_INLINE V add(const V& sum, const V& a, const V& b) {
    const V difference = a - b;
    return sum + difference * difference;
  }
};

struct AbsoluteDifference {
  template <class P, class V>
  static EIGEN_ALWAYS_INLINE V add(const V& sum, const V& a, const V& b) {
    return sum + P::abs(a - b);
  }
};

/// `block`, on vectors of any number of lanes.
template <Index Lanes, class Op, int Rows, int Vectors, bool Add, class T, class Out, class Ahead>
EIGEN_ALWAYS_INLINE void block_of(Strided<T> A, const T* B, Index b_stride, Index depth, Out* C,
                                  Index c_stride, Ahead&& ahead) {
  using P = Packets<T, Lanes>;
  using V = typename P::Type;
  V sums[Rows][Vectors];
#pragma GCC unroll 32
  for (int n = 0; n < Rows * Vectors; ++n) sums[n / Vectors][n % Vectors] = P::broadcast(0);

#pragma GCC unroll 2
  for (Index k = 0; k < depth; ++k, A.data += A.depth_stride, B += b_stride) {
    ahead.step();
    V b[Vectors];
#pragma GCC unroll 32
    for (int v = 0; v < Vectors; ++v) b[v] = P::load(B + v * Lanes);
#pragma GCC unroll 32
    for (int i = 0; i < Rows; ++i) {
      const V a = P::broadcast(A.data[i * A.row_stride]);
#pragma GCC unroll 32
      for (int v = 0; v < Vectors; ++v) sums[i][v] = Op::template add<P>(sums[i][v], a, b[v]);
    }
  }

#pragma GCC unroll 32
  for (int n = 0; n < Rows * Vectors; ++n) {
    const V sum = sums[n / Vectors][n % Vectors];
    Out* out = C + (n / Vectors) * c_stride + (n % Vectors) * Lanes;
    if constexpr (std::is_same_v<T, Out>) {
      P::store(out, Add ? V(sum + P::load(out)) : sum);
    } else {
      static_assert(Add);
      T lanes[Lanes];
      P::store(lanes, sum);
#pragma omp simd
      for (Index lane = 0; lane < Lanes; ++lane) out[lane] += lanes[lane];
    }
  }
}

/// C(i, j) = Σₖ Op(A(i, k), B(k, j)) on Rows × (Vectors · kLanes) entries, added to C if `Add`.
/// The sums are formed in T, and reach C in its own precision.
template <class Op, int Rows, int Vectors, bool Add = true, class T, class Out,
          class Ahead = NoPrefetch>
EIGEN_ALWAYS_INLINE void block(Strided<T> A, const T* B, Index b_stride, Index depth, Out* C,
                               Index c_stride, Ahead&& ahead = {}) {
  block_of<kLanes<T>, Op, Rows, Vectors, Add>(A, B, b_stride, depth, C, c_stride, ahead);
}

/// The fewest columns that `multiply_add` takes: one vector, or half of one that holds 16 floats.
template <class T>
constexpr Index kColumnStep = std::min<Index>(kLanes<T>, 8);

/// C += A B, for A (rows × depth) and B (depth × cols), where kColumnStep<T> divides cols.
/// It is fastest when both fit in the first two levels of cache, where it brings `next` meanwhile.
template <class T>
void multiply_add(Strided<T> A, const T* B, Index b_stride, Index rows, Index depth, Index cols,
                  double* C, Index c_stride, std::span<const T> next = {});

constexpr Index kSymmetricSide = 96;

/// Both products of a tile A (rows × kSymmetricSide, row-major) of a symmetric matrix, on one
/// vector of columns: out_rows += A · in_cols, and out_cols += Aᵀ · in_rows. With so few columns,
/// `multiply_add` waits for its loads, and this needs half as many. Six must divide `rows`.
void multiply_both_ways(const float* A, Index rows, const float* in_rows, const float* in_cols,
                        double* out_rows, double* out_cols, std::span<const float> next);

}  // namespace mtritc::simd
