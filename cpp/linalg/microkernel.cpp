#include "linalg/microkernel.hpp"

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

}  // namespace

template <class T>
void multiply_add(Strided<T> A, const T* B, Index b_stride, Index rows, Index depth, Index cols,
                  double* C, Index c_stride, std::span<const T> next) {
  // Each shape has at least eight sums, to fill two pipelines of four stages, and spills none.
  constexpr Index kOne = kLanes<T>;
  constexpr int kPairRows = kWide ? 8 : 6;
  constexpr int kSingleRows = kWide ? 12 : 8;
  const Index vectors = cols / kOne;
  const Index triples = kWide ? vectors / 3 - (vectors > 3 && vectors % 3 == 1 ? 1 : 0) : 0;
  const Index pairs = (vectors - 3 * triples) / 2;
  const Index singles = ceil_div(cols, kOne) - 3 * triples - 2 * pairs;

  const Index blocks = rows / kPairRows * (triples + pairs) + rows / kSingleRows * singles;
  Prefetch ahead{
      std::bit_cast<std::uintptr_t>(next.empty() ? B : next.data()),
      ceil_div(static_cast<Index>(next.size_bytes()), std::max<Index>(1, blocks * depth))};
  Index col = 0;
  if constexpr (kWide) {
    for (; col < 3 * triples * kOne; col += 3 * kOne) {
      block_column<kOne, 3, kPairRows, 4, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride,
                                             ahead);
    }
  }
  for (; col + 2 * kOne <= cols; col += 2 * kOne) {
    block_column<kOne, 2, kPairRows, 4, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride,
                                           ahead);
  }
  if (col + kOne <= cols) {
    block_column<kOne, 1, kSingleRows, 4, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride,
                                             ahead);
    col += kOne;
  }
  if constexpr (kColumnStep<T> < kOne) {
    if (col < cols) {
      block_column<kColumnStep<T>, 1, kSingleRows, 4, 1>(A, B + col, b_stride, rows, depth, C + col,
                                                         c_stride, ahead);
    }
  }
}

template void multiply_add(Strided<float>, const float*, Index, Index, Index, Index, double*, Index,
                           std::span<const float>);
template void multiply_add(Strided<double>, const double*, Index, Index, Index, Index, double*,
                           Index, std::span<const double>);

}  // namespace mtritc::simd
