// The innermost loop of every hot product, and of every distance: a block of sums held in vector
// registers. Eigen's own product packs its operands first, which halves the speed of thin ones.
#pragma once

#include <bit>
#include <span>
#include <type_traits>

#include "common/matrix.hpp"

namespace mtritc::simd {

namespace packet = Eigen::internal;

template <class T>
using Packet = typename packet::packet_traits<T>::type;
template <class T>
constexpr Index kLanes = packet::packet_traits<T>::size;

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

struct Multiply {
  template <class P>
  static EIGEN_ALWAYS_INLINE P add(const P& sum, const P& a, const P& b) {
    return packet::pmadd(a, b, sum);
  }
};

struct SquaredDifference {
  template <class P>
  static EIGEN_ALWAYS_INLINE P add(const P& sum, const P& a, const P& b) {
    const P difference = packet::psub(a, b);
    return packet::pmadd(difference, difference, sum);
  }
};

struct AbsoluteDifference {
  template <class P>
  static EIGEN_ALWAYS_INLINE P add(const P& sum, const P& a, const P& b) {
    return packet::padd(sum, packet::pabs(packet::psub(a, b)));
  }
};

/// C(i, j) = Σₖ Op(A(i, k), B(k, j)) on Rows × (Vectors · kLanes) entries, added to C if `Add`.
/// The sums are formed in T, and reach C in double precision.
template <class Op, int Rows, int Vectors, bool Add = true, class T, class Ahead = NoPrefetch>
EIGEN_ALWAYS_INLINE void block(Strided<T> A, const T* B, Index b_stride, Index depth, double* C,
                               Index c_stride, Ahead&& ahead = {}) {
  using P = Packet<T>;
  P sums[Rows][Vectors];
#pragma GCC unroll 16
  for (int n = 0; n < Rows * Vectors; ++n) sums[n / Vectors][n % Vectors] = packet::pset1<P>(T{0});

#pragma GCC unroll 2
  for (Index k = 0; k < depth; ++k, A.data += A.depth_stride, B += b_stride) {
    ahead.step();
    P b[Vectors];
#pragma GCC unroll 16
    for (int v = 0; v < Vectors; ++v) b[v] = packet::ploadu<P>(B + v * kLanes<T>);
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) {
      const P a = packet::pset1<P>(A.data[i * A.row_stride]);
#pragma GCC unroll 16
      for (int v = 0; v < Vectors; ++v) sums[i][v] = Op::add(sums[i][v], a, b[v]);
    }
  }

#pragma GCC unroll 16
  for (int n = 0; n < Rows * Vectors; ++n) {
    const P sum = sums[n / Vectors][n % Vectors];
    double* out = C + (n / Vectors) * c_stride + (n % Vectors) * kLanes<T>;
    if constexpr (std::is_same_v<T, double>) {
      packet::pstoreu(out, Add ? packet::padd(sum, packet::ploadu<P>(out)) : sum);
    } else {
      static_assert(Add);
      T lanes[kLanes<T>];
      packet::pstoreu(lanes, sum);
#pragma omp simd
      for (Index lane = 0; lane < kLanes<T>; ++lane) out[lane] += lanes[lane];
    }
  }
}

/// C += A B, for A (rows × depth) and B (depth × cols), where kLanes<T> divides cols.
/// It is fastest when both fit in the first two levels of cache, where it brings `next` meanwhile.
template <class T>
void multiply_add(Strided<T> A, const T* B, Index b_stride, Index rows, Index depth, Index cols,
                  double* C, Index c_stride, std::span<const T> next = {});

}  // namespace mtritc::simd
