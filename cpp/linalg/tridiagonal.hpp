#pragma once

#include "common/matrix.hpp"

namespace mtritc {

/// A symmetric tridiagonal matrix T. A solve with T + shift · I costs O(size), whatever the shift.
struct Tridiagonal {
  Vector diagonal;
  Vector below;  ///< below[i] is T(i + 1, i), and the last is zero

  [[nodiscard]] Index size() const { return diagonal.size(); }

  /// An upper bound on the eigenvalues' magnitudes.
  [[nodiscard]] double norm() const;

  /// T X.
  [[nodiscard]] Matrix apply(const MatrixView& X) const;

  /// Column j of the result is (T + shifts[j] · I)⁻¹ times column j of X.
  [[nodiscard]] Matrix solve(const Vector& shifts, Matrix X) const;

  /// D in T + shift · I = L D Lᵀ. All are positive if and only if that matrix is positive definite.
  [[nodiscard]] Vector pivots(double shift) const;

  /// Entry (i, j) is xᵀ (T + shifts[i] · I)⁻¹ x for column j of X.
  [[nodiscard]] Matrix inverse_forms(const Vector& shifts, const MatrixView& X) const;

  /// Raises the diagonal of a matrix that is semi-definite but for rounding, by about the least
  /// that makes it definite. Returns that shift, relative to the norm.
  double make_definite();

 private:
  template <int Width>
  void solve_columns(const Vector& shifts, MatrixSlot X) const;
};

}  // namespace mtritc
