#include "linalg/bordered_reduction.hpp"

#include "linalg/products.hpp"

namespace mtritc {
namespace {

// Up to this size, a reduction is as quick as the solves with a border.
constexpr Index kQuicklyReduced = 100;
constexpr Index kWidestBorder = 56;

}  // namespace

void BorderedReduction::grow(const MatrixView& right) {
  const Index added = right.cols();
  T_.conservativeResize(right.rows(), right.rows());
  T_.rightCols(added) = right;
  T_.bottomRows(added) = right.transpose();
  T_.bottomRightCorner(added, added) =
      (right.bottomRows(added) + right.bottomRows(added).transpose()) / 2;

  const Index leading = tridiagonal_.size();
  if (!rotation_ || size() <= kQuicklyReduced || size() - leading > kWidestBorder) {
    reduce_afresh();
  } else {
    border_ = side_by_side(border_, rotation_->rotate(right.topRows(leading)));
  }
}

void BorderedReduction::add_symmetric(const MatrixView& half) {
  T_ += half + half.transpose();
  reduce_afresh();
}

void BorderedReduction::reduce() {
  if (!reduced()) reduce_afresh();
}

void BorderedReduction::reduce_afresh() {
  rotation_.emplace(T_);
  tridiagonal_ = rotation_->tridiagonal();
  lift_ = tridiagonal_.make_definite() * tridiagonal_.norm();
  border_.resize(size(), 0);
}

Matrix BorderedReduction::rotate(Matrix X) const {
  X.topRows(border_.rows()) = rotation_->rotate(X.topRows(border_.rows()));
  return X;
}

/// With the border B, the corner C, and Z = (tridiagonal + shift)⁻¹ B, the last rows of x solve
/// (C + shift − Bᵀ Z) x₁ = g₁ − Zᵀ g₀, and the first are (tridiagonal + shift)⁻¹ g₀ − Z x₁.
Matrix BorderedReduction::solve(const Vector& shifts, const MatrixView& rotated) const {
  const Matrix& B = border_;
  Matrix first = tridiagonal_.solve(shifts, rotated.topRows(B.rows()));
  if (reduced()) return rotation_->rotate_back(first);

  Matrix last = rotated.bottomRows(B.cols()) - inner(B, first);
  parallel_for(shifts.size(), volume(2, shifts.size(), B.size(), B.cols()), [&](Index j, int) {
    const Matrix Z = tridiagonal_.solve(Vector::Constant(B.cols(), shifts[j]), B);
    Matrix schur = T_.bottomRightCorner(B.cols(), B.cols()) - inner(B, Z);
    schur.diagonal().array() += shifts[j] + lift_;
    if (const auto R = cholesky(schur)) {
      last.col(j) = solve_upper(*R, solve_upper_transposed(*R, last.col(j)));
      first.col(j) -= Z * last.col(j);
    } else {
      last.col(j).setZero();  // the border must wait for the next reduction's lift
    }
  });
  Matrix X(size(), shifts.size());
  X << rotation_->rotate_back(first), last;
  return X;
}

}  // namespace mtritc
