// Threaded dense products. Their results have the same bits on any number of threads.
#pragma once

#include "common/matrix.hpp"

namespace mtritc {

/// C += A B.
void add_product(MatrixSlot C, const MatrixView& A, const MatrixView& B);

/// C += Aᵀ B.
void add_inner(MatrixSlot C, const MatrixView& A, const MatrixView& B);

/// A B.
Matrix product(const MatrixView& A, const MatrixView& B);

/// Aᵀ B.
Matrix inner(const MatrixView& A, const MatrixView& B);

/// A copy of A in precision T, with zeros added to make it rows × cols.
template <class T = double>
MatrixOf<T> padded(const MatrixView& A, Index rows, Index cols) {
  MatrixOf<T> result(rows, cols);
  result.topLeftCorner(A.rows(), A.cols()) = A.cast<T>();
  result.topRightCorner(A.rows(), cols - A.cols()).setZero();
  result.bottomRows(rows - A.rows()).setZero();
  return result;
}

}  // namespace mtritc
