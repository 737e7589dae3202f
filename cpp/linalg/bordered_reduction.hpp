#pragma once

#include <optional>

#include "linalg/dense_reduction.hpp"

namespace mtritc {

/// Solves with T + shift · I, for any shifts, where the symmetric T grows by rows and columns and
/// is positive semi-definite but for rounding. Its leading part is reduced to tridiagonal form. The
/// rest is carried as a border until that is too wide, which costs less than to reduce it all.
class BorderedReduction {
 public:
  [[nodiscard]] Index size() const { return T_.rows(); }
  [[nodiscard]] const Matrix& matrix() const { return T_; }

  /// Adds the columns `right`, and their transpose below.
  void grow(const MatrixView& right);

  /// T += half + halfᵀ.
  void add_symmetric(const MatrixView& half);

  /// It has no border.
  [[nodiscard]] bool reduced() const { return tridiagonal_.size() == size(); }

  /// Takes in the border, so that T = O · tridiagonal · Oᵀ but for `lift`.
  void reduce();
  [[nodiscard]] const Tridiagonal& tridiagonal() const { return tridiagonal_; }

  /// What the last reduction added to the diagonal, to make T definite.
  [[nodiscard]] double lift() const { return lift_; }

  /// Oᵀ X, with the border's rows as they are.
  [[nodiscard]] Matrix rotate(Matrix X) const;

  /// Column j solves with T + (lift + shifts[j]) · I, for column j of a `rotated` right-hand side.
  [[nodiscard]] Matrix solve(const Vector& shifts, const MatrixView& rotated) const;

 private:
  void reduce_afresh();

  Matrix T_;
  std::optional<DenseReduction> rotation_;
  Tridiagonal tridiagonal_;
  double lift_ = 0;
  Matrix border_;  // Oᵀ times the leading rows of the later columns
};

}  // namespace mtritc
