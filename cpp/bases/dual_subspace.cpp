#include "bases/dual_subspace.hpp"

#include "bases/lanczos_basis.hpp"
#include "linalg/products.hpp"

namespace mtritc {

DualSubspace::DualSubspace(const KernelOperator& K, const LossOperator& M, const MatrixView& Y,
                           double total, double tolerance, double slack)
    : Subspace(Y.cols()),
      K_(K),
      M_(M),
      slack_(slack),
      targets_(M.solve(M.weights().asDiagonal() * Y, tolerance)),
      W_(Y.rows()),
      images_(Y.rows()),
      total_(total) {
  append(targets_);
}

bool DualSubspace::extend(const Matrix& corrections, const Residuals& residuals) {
  return append(side_by_side(M_.solve(corrections, slack_), residuals.scaled));
}

bool DualSubspace::append(Matrix W) {
  // Of unit columns, a Gram matrix resolves no less than this.
  constexpr double kDependent = 1e-14;
  // A pass leaves rounding in proportion to what it must magnify. Past this, it takes a second.
  constexpr double kMostGrowth = 300;
  W = unit_columns(W) / std::sqrt(M_.diagonal().mean());
  Matrix V = M_.apply(W);
  for (int pass = 0; pass < 2 && W.cols() > 0; ++pass) {
    if (size() > 0) {
      W_.add_to(W, -W_.overlaps(V));
      V = M_.apply(W);
    }
    const Matrix mix = whitening(inner(W, V), pass == 0 ? kDependent : 0.25);
    W = product(W, mix);
    V = product(V, mix);
    if (mix.norm() < kMostGrowth) break;
  }
  if (W.cols() == 0) return false;

  // Each entry of T is from the earlier column's image. So rounding leaves T out of step only with
  // the images of later columns, on which the solutions have far smaller coordinates.
  images_.append(K_.apply(V));
  W_.append(W);
  grow(images_.overlaps(V), inner(V, targets_));
  return true;
}

Reduced DualSubspace::as_problem(const Tridiagonal& T, const Matrix& right) const {
  return reduce_kernel(T, right, total_);
}

Matrix DualSubspace::solutions(const RidgeSystems& systems) const {
  return M_.apply(W_.combine(coordinates(systems)));
}

Matrix DualSubspace::images(const RidgeSystems& systems) const {
  return images_.combine(coordinates(systems));
}

Subspace::Residuals DualSubspace::residuals(const RidgeSystems& systems) const {
  const Matrix negated = -coordinates(systems);
  Matrix scaled = product(targets_, systems.directions);
  images_.add_to(scaled, negated);
  W_.add_to(scaled, negated * systems.ridges.asDiagonal());
  return {M_.apply(scaled), std::move(scaled)};
}

/// The least change to the images, and to the symmetric T, that makes them exact on the solutions.
bool DualSubspace::refine(const RidgeSystems& systems, const Matrix& exact_images) {
  constexpr double kDependent = 1e-10;
  const Matrix X = coordinates(systems);
  const Vector scales = column_lengths(X).cwiseMax(1e-150).cwiseInverse();
  const Matrix unit = X * scales.asDiagonal();
  const Matrix mix = scales.asDiagonal() * whitening(inner(unit, unit), kDependent);
  const Matrix Q = product(X, mix);
  const Matrix exact = product(exact_images, mix);
  images_.add_outer(exact - images_.combine(Q), Q);

  // T += D Qᵀ + Q Dᵀ − Q QᵀD Qᵀ, for the defect D = Vᵀ exact − T Q.
  Matrix D = W_.overlaps(M_.apply(exact)) - product(projected().matrix(), Q);
  add_product(D, Q, -0.5 * inner(Q, D));
  correct(product(D, Q.transpose()));
  return true;
}

}  // namespace mtritc
