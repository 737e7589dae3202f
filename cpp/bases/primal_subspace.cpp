#include "bases/primal_subspace.hpp"

#include "linalg/products.hpp"

namespace mtritc {
namespace {

// A hundred times the rounding of vᵀKv, for a unit v and a unit diagonal.
constexpr double kNullInFloat32 = 1e-5;
constexpr double kNullInFloat64 = 1e-13;

}  // namespace

PrimalSubspace::PrimalSubspace(const KernelOperator& K, const LossOperator& M, const MatrixView& Y,
                               double total, double scale)
    : K_(K),
      M_(M),
      Y_(Y),
      null_(scale * (K.precision() == Precision::float32 ? kNullInFloat32 : kNullInFloat64)),
      V_(Y.rows()),
      features_(Y.rows()),
      losses_(Y.rows()),
      R_(0, Y.cols()),
      problem_{.H = {}, .R = {}, .total = total} {}

bool PrimalSubspace::extend(const Matrix& corrections, const Residuals& residuals) {
  // The product with K comes after most of the cancelling, so that its rounding is not magnified.
  constexpr double kDependent = 1e-12;
  Matrix V = unit_columns(side_by_side(corrections, residuals.plain));
  add_product(V, V_.view(), -inner(features_.view(), V));
  V = product(V, whitening(inner(V, V), kDependent));
  if (V.cols() == 0) return false;
  Matrix features = K_.apply(V);
  const Matrix overlaps = -inner(V_.view(), features);
  add_product(V, V_.view(), overlaps);
  add_product(features, features_.view(), overlaps);
  const Matrix mix = whitening(inner(V, features), null_);
  if (mix.cols() == 0) return false;

  features = product(features, mix);
  const Matrix losses = M_.apply(features);
  V_.append(product(V, mix));
  features_.append(features);
  losses_.append(losses);
  const Matrix right = inner(features_.view(), losses);
  add_border(H_, right, right.topRows(H_.rows()).transpose());
  R_.conservativeResize(size(), Eigen::NoChange);
  R_.bottomRows(mix.cols()) = inner(Y_, M_.weights().asDiagonal() * features).transpose();

  rotation_.emplace(H_);
  problem_.H = rotation_->tridiagonal();
  problem_.H.make_definite();
  problem_.R = rotation_->rotate(R_);
  return true;
}

Matrix PrimalSubspace::coordinates(const RidgeSystems& systems) const {
  return rotation_->rotate_back(
      problem_.H.solve(systems.ridges, product(problem_.R, systems.directions)));
}

Matrix PrimalSubspace::solutions(const RidgeSystems& systems) const {
  return product(V_.view(), coordinates(systems));
}

Subspace::Residuals PrimalSubspace::residuals(const RidgeSystems& systems) const {
  Matrix plain = M_.weights().asDiagonal() * product(Y_, systems.directions);
  if (size() > 0) {
    const Matrix negated = -coordinates(systems);
    add_product(plain, losses_.view(), negated);
    add_product(plain, V_.view(), negated * systems.ridges.asDiagonal());
  }
  Matrix scaled = M_.diagonal().cwiseInverse().asDiagonal() * plain;
  return {std::move(plain), std::move(scaled)};
}

}  // namespace mtritc
