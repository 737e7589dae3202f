#include "linalg/microkernel.hpp"

namespace mtritc::simd {
namespace {

/// One column of blocks, in heights of Rows and then of each smaller size in turn.
template <int Vectors, int Rows, int... Smaller, class T>
void block_column(Strided<T> A, const T* B, Index b_stride, Index rows, Index depth, double* C,
                  Index c_stride, Prefetch& upcoming) {
  Prefetch ahead = upcoming;  // a copy can stay in registers
  for (; rows >= Rows; rows -= Rows, A.data += Rows * A.row_stride, C += Rows * c_stride) {
    // With a stride known to be 1, the rows need no address registers of their own.
    if (A.row_stride == 1) {
      block<Multiply, Rows, Vectors>({A.data, 1, A.depth_stride}, B, b_stride, depth, C, c_stride,
                                     ahead);
    } else {
      block<Multiply, Rows, Vectors>(A, B, b_stride, depth, C, c_stride, ahead);
    }
  }
  upcoming = ahead;
  if constexpr (sizeof...(Smaller) > 0) {
    if (rows > 0)
      block_column<Vectors, Smaller...>(A, B, b_stride, rows, depth, C, c_stride, upcoming);
  }
}

}  // namespace

template <class T>
void multiply_add(Strided<T> A, const T* B, Index b_stride, Index rows, Index depth, Index cols,
                  double* C, Index c_stride, std::span<const T> next) {
  const Index blocks = cols == kLanes<T> ? rows / 8 : rows / 6 * (cols / (2 * kLanes<T>));
  Prefetch ahead{
      std::bit_cast<std::uintptr_t>(next.empty() ? B : next.data()),
      ceil_div(static_cast<Index>(next.size_bytes()), std::max<Index>(1, blocks * depth))};
  Index col = 0;
  for (; col + 2 * kLanes<T> <= cols; col += 2 * kLanes<T>) {
    block_column<2, 6, 4, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride, ahead);
  }
  if (col < cols)
    block_column<1, 8, 1>(A, B + col, b_stride, rows, depth, C + col, c_stride, ahead);
}

template void multiply_add(Strided<float>, const float*, Index, Index, Index, Index, double*, Index,
                           std::span<const float>);
template void multiply_add(Strided<double>, const double*, Index, Index, Index, Index, double*,
                           Index, std::span<const double>);

}  // namespace mtritc::simd
