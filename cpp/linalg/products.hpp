// Threaded dense products. Their results have the same bits on any number of threads.
#pragma once

#include "common/parallel.hpp"

namespace mtritc {

/// C += A B.
void add_product(MatrixSlot C, const MatrixView& A, const MatrixView& B);

/// C += Aᵀ B.
void add_inner(MatrixSlot C, const MatrixView& A, const MatrixView& B);

/// A B.
Matrix product(const MatrixView& A, const MatrixView& B);

/// Aᵀ B.
Matrix inner(const MatrixView& A, const MatrixView& B);

/// A Bᵀ, where the bits of a row do not depend on A's other rows.
Matrix row_products(const MatrixView& A, const MatrixView& B);

/// The columns of `left`, and then those of `right`.
Matrix side_by_side(const MatrixView& left, const MatrixView& right);

/// The length of each column.
Vector column_lengths(const MatrixView& A);

/// A with each column that is not zero scaled to length 1.
Matrix unit_columns(Matrix A);

/// A copy of A in precision T, with zeros added to make it rows × cols.
template <class T = double>
MatrixOf<T> padded(const MatrixView& A, Index rows, Index cols) {
  MatrixOf<T> result(rows, cols);
  const auto copy = [&](Index first, Index count) {
    if (cols > A.cols()) result.middleRows(first, count).setZero();
    result.block(first, 0, count, A.cols()) = A.middleRows(first, count).cast<T>();
  };
  parallel_ranges(A.rows(), kRowsAStep, streamed(volume(20, A.size())), copy, Schedule::blocked);
  result.bottomRows(rows - A.rows()).setZero();
  return result;
}

}  // namespace mtritc
