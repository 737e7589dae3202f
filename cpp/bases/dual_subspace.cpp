#include "bases/dual_subspace.hpp"

#include "bases/lanczos_basis.hpp"
#include "linalg/products.hpp"

namespace mtritc {

DualSubspace::DualSubspace(const KernelOperator& K, const LossOperator& M, const MatrixView& Y,
                           double total, double tolerance, double slack)
    : K_(K),
      M_(M),
      slack_(slack),
      targets_(M.solve(M.weights().asDiagonal() * Y, tolerance)),
      W_(Y.rows()),
      images_(Y.rows()),
      G_(0, Y.cols()),
      problem_{.H = {}, .R = {}, .total = total} {
  append(targets_);
}

bool DualSubspace::extend(const Matrix& corrections, const Residuals& residuals) {
  return append(side_by_side(M_.solve(corrections, slack_), residuals.scaled));
}

bool DualSubspace::append(Matrix W) {
  // Of unit columns, a Gram matrix resolves no less than this. Two passes make them orthonormal.
  constexpr double kDependent = 1e-14;
  W = unit_columns(W) / std::sqrt(M_.diagonal().mean());
  Matrix V = M_.apply(W);
  for (int pass = 0; pass < 2 && W.cols() > 0; ++pass) {
    if (size() > 0) {
      add_product(W, W_.view(), -inner(W_.view(), V));
      V = M_.apply(W);
    }
    const Matrix mix = whitening(inner(W, V), pass == 0 ? kDependent : 0.25);
    W = product(W, mix);
    V = product(V, mix);
  }
  if (W.cols() == 0) return false;

  const Matrix image = K_.apply(V);
  const Matrix below = inner(images_.view(), V).transpose();
  W_.append(W);
  images_.append(image);
  add_border(T_, inner(W_.view(), M_.apply(image)), below);
  G_.conservativeResize(size(), Eigen::NoChange);
  G_.bottomRows(V.cols()) = inner(V, targets_);
  reduce();
  return true;
}

void DualSubspace::reduce() {
  rotation_.emplace(0.5 * (T_ + T_.transpose()));
  rotated_t_ = rotation_->tridiagonal();
  shift_ = rotated_t_.make_definite() * rotated_t_.norm();
  rotated_g_ = rotation_->rotate(G_);
  problem_ = reduce_kernel(rotated_t_, rotated_g_, problem_.total);
}

Matrix DualSubspace::coordinates(const RidgeSystems& systems) const {
  return rotation_->rotate_back(
      rotated_t_.solve(systems.ridges, product(rotated_g_, systems.directions)));
}

Matrix DualSubspace::solutions(const RidgeSystems& systems) const {
  return M_.apply(product(W_.view(), coordinates(systems)));
}

/// They are the part outside the subspace. What rounding leaves inside it, no step could remove.
Subspace::Residuals DualSubspace::residuals(const RidgeSystems& systems) const {
  const Matrix X = coordinates(systems);
  Matrix scaled = product(targets_, systems.directions);
  add_product(scaled, images_.view(), -X);
  add_product(scaled, W_.view(), product(T_, X) - product(G_, systems.directions));
  return {M_.apply(scaled), std::move(scaled)};
}

/// What the residuals lack goes into the targets. The next solutions differ little from these, so
/// nearly the same rounding acts on them.
bool DualSubspace::refine(const RidgeSystems& systems, const Matrix& exact_residuals) {
  constexpr double kTolerance = 1e-3;  // a round of refinement gains no more than this anyway
  const Matrix defect = M_.solve(exact_residuals, kTolerance) - residuals(systems).scaled;
  add_product(targets_, defect, systems.directions.transpose());
  G_ = inner(W_.view(), M_.apply(targets_));
  reduce();
  return true;
}

}  // namespace mtritc
