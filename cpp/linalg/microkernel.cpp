#include "linalg/microkernel.hpp"

// `multiply_pairs` is for 512 bits, and needs GCC 12 or Clang.
#if defined(__has_builtin) && MTRITC_VECTOR_BITS == 512
#if __has_builtin(__builtin_shufflevector)
#define MTRITC_PAIRS
#endif
#endif

namespace mtritc::simd {
namespace {

/// One column of blocks, in heights of Rows and then of each smaller size in turn.
template <Index Lanes, int Vectors, int Rows, int... Smaller, class T>
void block_column(Strided<T> A, const T* B, Index b_stride, Index rows, Index depth, double* C,
                  Index c_stride, Prefetch& upcoming) {
  Prefetch ahead = upcoming;  // a copy can stay in registers
  for (; rows >= Rows; rows -= Rows, A.data += Rows * A.row_stride, C += Rows * c_stride) {
    // With a stride known to be 1, the rows need no address registers of their own.
    if (Rows > 4 && A.row_stride == 1) {
      block_of<Lanes, Multiply, Rows, Vectors, true>({A.data, 1, A.depth_stride}, B, b_stride,
                                                     depth, C, c_stride, ahead);
    } else {
      block_of<Lanes, Multiply, Rows, Vectors, true>(A, B, b_stride, depth, C, c_stride, ahead);
    }
  }
  upcoming = ahead;
  if constexpr (sizeof...(Smaller) > 0) {
    if (rows > 0)
      block_column<Lanes, Vectors, Smaller...>(A, B, b_stride, rows, depth, C, c_stride, upcoming);
  }
}

#ifdef MTRITC_PAIRS
using Whole = Packets<float, 16>;
using Half = Packets<float, 8>;
constexpr int kPairRows = 12;  // of sums in a block

/// out[j] += half[j], in double precision.
EIGEN_ALWAYS_INLINE void add_half(const Half::Type& half, double* out) {
  using P = Packets<double, 8>;
  P::store(out, P::load(out) + __builtin_convertvector(half, P::Type));
}

/// The products of kPairRows pairs of floats, each spread over a whole vector, with `depth`
/// vectors.
EIGEN_ALWAYS_INLINE void sum_pairs(Strided<float> A, const float* B, Index depth, float* out,
                                   Prefetch& ahead) {
  using P = Packets<float>;
  using Pairs = Packets<std::uint64_t>;
  P::Type sums[kPairRows] = {};
#pragma GCC unroll 2
  for (Index k = 0; k < depth; ++k, A.data += A.depth_stride, B += kLanes<float>) {
    ahead.step();
    ahead.step();  // this does the work of two steps
    const P::Type b = P::load(B);
#pragma GCC unroll 32
    for (int i = 0; i < kPairRows; ++i) {
      std::uint64_t pair = 0;
      std::memcpy(&pair, A.data + i * A.row_stride, sizeof(pair));
      sums[i] += (P::Type)Pairs::broadcast(pair) * b;
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < kPairRows; ++i) P::store(out + i * kLanes<float>, sums[i]);
}

/// C += A B for half a vector of columns, at the speed of whole vectors: neighbouring lanes work on
/// two entries of A that are neighbours in memory. Returns how many rows it did.
Index multiply_pairs(Strided<float> A, const float* B, Index b_stride, Index rows, Index depth,
                     double* C, Index c_stride, Prefetch& upcoming) {
  constexpr Index kMostDepth = 96;
  const bool by_depth = A.depth_stride == 1 && depth % 2 == 0;  // or else by rows
  const Index height = by_depth ? kPairRows : 2 * kPairRows;
  if (depth > kMostDepth || rows < height || !(by_depth || A.row_stride == 1)) return 0;

  const Index steps = by_depth ? depth / 2 : depth;
  alignas(kVectorBytes) float woven[kMostDepth * kLanes<float>];
  for (Index k = 0; k < steps; ++k) {
    const float* even = B + (by_depth ? 2 * k : k) * b_stride;
    const float* odd = by_depth ? even + b_stride : even;
    Whole::store(woven + k * kLanes<float>,
                 __builtin_shufflevector(Half::load(even), Half::load(odd), 0, 8, 1, 9, 2, 10, 3,
                                         11, 4, 12, 5, 13, 6, 14, 7, 15));
  }
  Prefetch ahead = upcoming;
  Index row = 0;
  for (; row + height <= rows; row += height) {
    alignas(kVectorBytes) float sums[kPairRows * kLanes<float>];
    if (by_depth) {
      sum_pairs({A.data + row * A.row_stride, A.row_stride, 2}, woven, steps, sums, ahead);
    } else {
      sum_pairs({A.data + row, 2, A.depth_stride}, woven, steps, sums, ahead);
    }
    for (Index i = 0; i < kPairRows; ++i) {
      const Whole::Type both = Whole::load(sums + i * kLanes<float>);
      const Whole::Type apart =
          __builtin_shufflevector(both, both, 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
      const Half::Type even = __builtin_shufflevector(apart, apart, 0, 1, 2, 3, 4, 5, 6, 7);
      const Half::Type odd = __builtin_shufflevector(apart, apart, 8, 9, 10, 11, 12, 13, 14, 15);
      if (by_depth) {
        add_half(even + odd, C + (row + i) * c_stride);
      } else {
        add_half(even, C + (row + 2 * i) * c_stride);
        add_half(odd, C + (row + 2 * i + 1) * c_stride);
      }
    }
  }
  upcoming = ahead;
  return row;
}
#endif

}  // namespace

template <class T>
void multiply_add(Strided<T> A, const T* B, Index b_stride, Index rows, Index depth, Index cols,
                  double* C, Index c_stride, std::span<const T> next) {
  // Each shape has at least eight sums, to fill two pipelines of four stages, and spills none.
  constexpr Index kOne = kLanes<T>;
  constexpr int kBlockRows = kWide ? 8 : 6;
  constexpr int kSingleRows = kWide ? 12 : 8;
  const Index vectors = cols / kOne;
  const Index triples = kWide ? vectors / 3 - (vectors > 3 && vectors % 3 == 1 ? 1 : 0) : 0;
  const Index pairs = (vectors - 3 * triples) / 2;
  const Index singles = ceil_div(cols, kOne) - 3 * triples - 2 * pairs;

  const Index blocks = rows / kBlockRows * (triples + pairs) + rows / kSingleRows * singles;
  Prefetch ahead{
      std::bit_cast<std::uintptr_t>(next.empty() ? B : next.data()),
      ceil_div(static_cast<Index>(next.size_bytes()), std::max<Index>(1, blocks * depth))};
  Index col = 0;
  if constexpr (kWide) {
    for (; col < 3 * triples * kOne; col += 3 * kOne) {
      block_column<kOne, 3, kBlockRows, 4, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride,
                                              ahead);
    }
  }
  for (; col + 2 * kOne <= cols; col += 2 * kOne) {
    block_column<kOne, 2, kBlockRows, 4, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride,
                                            ahead);
  }
  if (col + kOne <= cols) {
    block_column<kOne, 1, kSingleRows, 4, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride,
                                             ahead);
    col += kOne;
  }
  if constexpr (kColumnStep<T> < kOne) {
    if (col == cols) return;
    Index row = 0;
#ifdef MTRITC_PAIRS
    row = multiply_pairs(A, B + col, b_stride, rows, depth, C + col, c_stride, ahead);
#endif
    if (row == rows) return;
    A.data += row * A.row_stride;
    block_column<kColumnStep<T>, 1, kSingleRows, 4, 1>(A, B + col, b_stride, rows - row, depth,
                                                       C + row * c_stride + col, c_stride, ahead);
  }
}

void multiply_both_ways(const float* A, Index rows, const float* in_rows, const float* in_cols,
                        double* out_rows, double* out_cols, std::span<const float> next) {
  using P = Packets<float>;
  constexpr Index kOne = kLanes<float>;
  constexpr int kRows = 6;  // their inputs and their sums fill 12 of 16 registers
  alignas(kVectorBytes) float row_sums[kSymmetricSide * kOne];
  alignas(kVectorBytes) float col_sums[kSymmetricSide * kOne] = {};
  Prefetch ahead{
      std::bit_cast<std::uintptr_t>(next.empty() ? A : next.data()),
      ceil_div(static_cast<Index>(next.size_bytes()), rows / kRows * kSymmetricSide / 2)};
  for (Index row = 0; row < rows; row += kRows, A += kRows * kSymmetricSide) {
    P::Type inputs[kRows];
    P::Type sums[kRows];
#pragma GCC unroll 32
    for (int i = 0; i < kRows; ++i) {
      inputs[i] = P::load(in_rows + (row + i) * kOne);
      sums[i] = P::broadcast(0);
    }
    for (Index pair = 0; pair < kSymmetricSide; pair += 2) {
      ahead.step();
#pragma GCC unroll 2
      for (Index col = pair; col < pair + 2; ++col) {
        const P::Type input = P::load(in_cols + col * kOne);
        P::Type sum = P::load(col_sums + col * kOne);
#pragma GCC unroll 32
        for (int i = 0; i < kRows; ++i) {
          const P::Type a = P::broadcast(A[i * kSymmetricSide + col]);
          sums[i] += a * input;
          sum += a * inputs[i];
        }
        P::store(col_sums + col * kOne, sum);
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < kRows; ++i) P::store(row_sums + (row + i) * kOne, sums[i]);
  }
#pragma omp simd
  for (Index i = 0; i < rows * kOne; ++i) out_rows[i] += row_sums[i];
#pragma omp simd
  for (Index i = 0; i < kSymmetricSide * kOne; ++i) out_cols[i] += col_sums[i];
}

template void multiply_add(Strided<float>, const float*, Index, Index, Index, Index, double*, Index,
                           std::span<const float>);
template void multiply_add(Strided<double>, const double*, Index, Index, Index, Index, double*,
                           Index, std::span<const double>);

}  // namespace mtritc::simd
