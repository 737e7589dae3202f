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
    : Subspace(Y.cols()),
      K_(K),
      M_(M),
      Y_(Y),
      null_(scale * (K.precision() == Precision::float32 ? kNullInFloat32 : kNullInFloat64)),
      V_(Y.rows()),
      features_(Y.rows()),
      losses_(Y.rows()),
      total_(total) {}

bool PrimalSubspace::extend(const Matrix& corrections, const Residuals& residuals) {
  // The product with K comes after most of the cancelling, so that its rounding is not magnified.
  constexpr double kDependent = 1e-12;
  Matrix V = unit_columns(side_by_side(corrections, residuals.plain));
  V_.add_to(V, -features_.overlaps(V));
  V = product(V, whitening(inner(V, V), kDependent));
  if (V.cols() == 0) return false;
  Matrix features = K_.apply(V);
  const Matrix overlaps = -V_.overlaps(features);
  V_.add_to(V, overlaps);
  features_.add_to(features, overlaps);
  const Matrix mix = whitening(inner(V, features), null_);
  if (mix.cols() == 0) return false;

  features = product(features, mix);
  const Matrix losses = M_.apply(features);
  V_.append(product(V, mix));
  features_.append(features);
  losses_.append(losses);
  grow(features_.overlaps(losses), inner(Y_, M_.weights().asDiagonal() * features).transpose());
  return true;
}

Reduced PrimalSubspace::as_problem(const Tridiagonal& T, const Matrix& right) const {
  return {T, right, total_};
}

Matrix PrimalSubspace::solutions(const RidgeSystems& systems) const {
  return V_.combine(coordinates(systems));
}

Matrix PrimalSubspace::images(const RidgeSystems& systems) const {
  return features_.combine(coordinates(systems));
}

Subspace::Residuals PrimalSubspace::residuals(const RidgeSystems& systems) const {
  Matrix plain = M_.weights().asDiagonal() * product(Y_, systems.directions);
  if (size() > 0) {
    const Matrix negated = -coordinates(systems);
    losses_.add_to(plain, negated);
    V_.add_to(plain, negated * systems.ridges.asDiagonal());
  }
  Matrix scaled = M_.diagonal().cwiseInverse().asDiagonal() * plain;
  return {std::move(plain), std::move(scaled)};
}

}  // namespace mtritc
