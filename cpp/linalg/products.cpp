#include "linalg/products.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc {
namespace {

constexpr Index kThin = 64;  // up to this many columns, packing the operands does not pay
constexpr Index kStep = 96;  // a square of this side, and a strip of B, stay in the cache

/// C += A B for a thin B, or C = A B if `overwrite`, for a C in one piece. Sums that are long and
/// few are split into a fixed number of parts.
void add_thin(MatrixSlot C, simd::Strided<double> A, const MatrixView& B, bool overwrite) {
  const Index rows = C.rows();
  const Index depth = B.rows();
  const Index cols = round_up(B.cols(), simd::kLanes<double>);
  if (cols != B.cols()) {
    Matrix wider = overwrite ? Matrix(rows, cols) : padded(C, rows, cols);
    add_thin(wider, A, padded(B, depth, cols), overwrite);
    copy_rows(wider.leftCols(C.cols()), C.data(), C.outerStride());
    return;
  }
  const auto add_part = [&](MatrixSlot out, Index row, Index from, Index to) {
    for (Index k = from; k < to; k += kStep) {
      const double* corner = A.data + row * A.row_stride + k * A.depth_stride;
      simd::multiply_add<double>({corner, A.row_stride, A.depth_stride}, &B.coeffRef(k, 0),
                                 B.outerStride(), out.rows(), std::min(kStep, to - k), cols,
                                 out.data(), out.outerStride());
    }
  };
  const double flops = streamed(volume(2, rows, depth, cols));
  if (rows > 2 * kStep || depth < 4 * kStep) {
    parallel_ranges(
        rows, kStep, flops,
        [&](Index first, Index size) {
          if (overwrite) std::fill_n(&C(first, 0), size * cols, 0.0);
          add_part(C.middleRows(first, size), first, 0, depth);
        },
        Schedule::blocked);
    return;
  }
  constexpr Index kFewParts = 4;
  constexpr Index kManyParts = 32;  // for more threads, where each part still has two steps
  const Index length = ceil_div(depth, depth < 2 * kManyParts * kStep ? kFewParts : kManyParts);
  Matrix parts = Matrix::Zero(ceil_div(depth, length) * rows, cols);
  parallel_ranges(
      depth, length, flops,
      [&](Index first, Index size) {
        add_part(parts.middleRows(first / length * rows, rows), 0, first, first + size);
      },
      Schedule::blocked);
  if (overwrite) C.setZero();
  for (Index first = 0; first < parts.rows(); first += rows) C += parts.middleRows(first, rows);
}

/// C += A B for a wide B, on blocks of C that are small enough to leave time for polling. Each
/// piece of B is copied once for its block, since a long stride would scatter it over the cache.
void add_wide(MatrixSlot C, simd::Strided<double> A, const MatrixView& B) {
  const Index height = round_up(ceil_div(C.rows(), ceil_div(C.rows(), 4 * kStep)), 8);
  const Index across = ceil_div(C.cols(), kStep);
  const double flops = volume(2, C.size(), B.rows());
  parallel_for(ceil_div(C.rows(), height) * across, flops, [&](Index item, int) {
    const Index row = item / across * height;
    const Index col = item % across * kStep;
    auto out = C.block(row, col, std::min(height, C.rows() - row), std::min(kStep, C.cols() - col));
    const Index cols = round_up(out.cols(), simd::kLanes<double>);
    Matrix piece = Matrix::Zero(std::min(kStep, B.rows()), cols);
    Matrix sums = Matrix::Zero(out.rows(), cols);
    for (Index k = 0; k < B.rows(); k += kStep) {
      const Index depth = std::min(kStep, B.rows() - k);
      piece.topLeftCorner(depth, out.cols()) = B.block(k, col, depth, out.cols());
      for (Index top = 0; top < out.rows(); top += kStep) {
        const double* corner = A.data + (row + top) * A.row_stride + k * A.depth_stride;
        simd::multiply_add<double>({corner, A.row_stride, A.depth_stride}, piece.data(), cols,
                                   std::min(kStep, out.rows() - top), depth, cols, &sums(top, 0),
                                   cols);
      }
    }
    out += sums.leftCols(out.cols());
  });
}

/// C += A B or Aᵀ B, or C = that if `overwrite`.
void multiply(MatrixSlot C, const MatrixView& A, bool transposed, const MatrixView& B,
              bool overwrite) {
  if (C.size() == 0) return;
  const Index stride = A.outerStride();
  const simd::Strided<double> left{A.data(), transposed ? 1 : stride, transposed ? stride : 1};
  if (B.cols() <= kThin && B.rows() > 0) {
    add_thin(C, left, B, overwrite);
    return;
  }
  if (overwrite) C.setZero();
  if (B.rows() > 0) add_wide(C, left, B);
}

}  // namespace

void add_product(MatrixSlot C, const MatrixView& A, const MatrixView& B) {
  multiply(C, A, false, B, false);
}

void add_inner(MatrixSlot C, const MatrixView& A, const MatrixView& B) {
  multiply(C, A, true, B, false);
}

Matrix product(const MatrixView& A, const MatrixView& B) {
  Matrix C(A.rows(), B.cols());
  multiply(C, A, false, B, true);
  return C;
}

Matrix row_products(const MatrixView& A, const MatrixView& B) {
  require(A.cols() == B.cols(), "The latent variables and the structure differ in their number.");
  const Index cols = round_up(B.rows(), simd::kLanes<double>);
  const Matrix right = padded(B.transpose(), B.cols(), cols);
  Matrix C = Matrix::Zero(A.rows(), cols);
  if (right.size() > 0) {
    parallel_ranges(
        A.rows(), kStep, volume(2, A.rows(), right.size()), [&](Index first, Index count) {
          simd::multiply_add<double>({&A.coeffRef(first, 0), A.outerStride(), 1}, right.data(),
                                     cols, count, A.cols(), cols, &C(first, 0), cols);
        });
  }
  return C.leftCols(B.rows());
}

Matrix side_by_side(const MatrixView& left, const MatrixView& right) {
  Matrix both(left.rows(), left.cols() + right.cols());
  copy_rows(left, both.data(), both.cols());
  copy_rows(right, both.data() + left.cols(), both.cols());
  return both;
}

Vector column_lengths(const MatrixView& A) {
  Vector squares = Vector::Zero(A.cols());
  for (Index i = 0; i < A.rows(); ++i) squares += A.row(i).cwiseAbs2();
  return squares.cwiseSqrt();
}

Matrix unit_columns(Matrix A) {
  const Vector scales = column_lengths(A).unaryExpr([](double t) { return t > 0 ? 1 / t : 0.0; });
  for (Index i = 0; i < A.rows(); ++i) A.row(i).array() *= scales.transpose().array();
  return A;
}

Matrix inner(const MatrixView& A, const MatrixView& B) {
  Matrix C(A.cols(), B.cols());
  multiply(C, A, true, B, true);
  return C;
}

// Eigen's own copy of a block spends longer on starting each short row than on its entries.
template <class T>
void copy_rows(const MatrixView& A, T* out, Index stride) {
  constexpr Index kRun = 4;
  using Run = Eigen::Array<double, kRun, 1>;
  const Index whole = A.cols() / kRun * kRun;
  const double* in = A.data();
  for (Index row = 0; row < A.rows(); ++row, in += A.outerStride(), out += stride) {
    for (Index col = 0; col < whole; col += kRun) {
      Eigen::Map<Eigen::Array<T, kRun, 1>>(out + col) = Eigen::Map<const Run>(in + col).cast<T>();
    }
#pragma GCC unroll 4
    for (Index col = whole; col < whole + kRun - 1; ++col) {
      if (col < A.cols()) out[col] = static_cast<T>(in[col]);
    }
  }
}

template <class T>
MatrixOf<T> padded(const MatrixView& A, Index rows, Index cols) {
  MatrixOf<T> result(rows, cols);
  const auto copy = [&](Index first, Index count) {
    if (cols > A.cols()) result.middleRows(first, count).setZero();
    copy_rows(A.middleRows(first, count), result.data() + first * cols, cols);
  };
  parallel_ranges(A.rows(), kRowsAStep, streamed(volume(20, A.size())), copy, Schedule::blocked);
  result.bottomRows(rows - A.rows()).setZero();
  return result;
}

template void copy_rows(const MatrixView&, float*, Index);
template void copy_rows(const MatrixView&, double*, Index);
template MatrixOf<float> padded(const MatrixView&, Index, Index);
template Matrix padded(const MatrixView&, Index, Index);

}  // namespace mtritc
