// Eigen's factorisations, for matrices with a side no longer than the number of targets. They are
// slow to compile, so they are instantiated here alone.
#pragma once

#include <optional>

#include "common/matrix.hpp"

namespace mtritc {

/// A = vectors · diag(values) · vectorsᵀ, with the largest value first.
struct Spectrum {
  Vector values;
  Matrix vectors;
};
Spectrum symmetric_eigen(const MatrixView& A);

/// A = Q R, where Q has orthonormal columns, and R has no negative entry on its diagonal.
struct QR {
  Matrix Q;
  Matrix R;
};
QR thin_qr(const MatrixView& A);

/// Orthonormal columns that span all that the independent columns of A do not.
Matrix orthogonal_complement(const MatrixView& A);

/// The Q of A = Q R as I − V T Vᵀ, where V is unit lower trapezoidal. A is overwritten by R.
struct BlockReflector {
  Matrix V;
  Matrix T;
};
BlockReflector triangularize(MatrixSlot A);

/// The upper triangular R with RᵀR = A, or nothing if A is not positive definite.
std::optional<Matrix> cholesky(const MatrixView& A);

/// R⁻¹ B and R⁻ᵀ B, for an upper triangular R.
Matrix solve_upper(const MatrixView& R, Matrix B);
Matrix solve_upper_transposed(const MatrixView& R, Matrix B);

}  // namespace mtritc
