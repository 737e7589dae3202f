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

/// Copies A, rounded to T, to the rows that start `stride` apart at `out`.
template <class T>
void copy_rows(const MatrixView& A, T* out, Index stride);

/// A copy of A in precision T, with zeros added to make it rows × cols.
template <class T = double>
MatrixOf<T> padded(const MatrixView& A, Index rows, Index cols);

}  // namespace mtritc
