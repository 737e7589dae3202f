#include "bases/dense_basis.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "linalg/products.hpp"

namespace mtritc {
namespace {

/// ΦᵀMΦ, less (Σ w) μ μᵀ if `centered`.
Matrix loss_matrix(Sums& sums, bool centered) {
  const Matrix thin =
      centered ? side_by_side(sums.thin, sums.feature_sum / std::sqrt(sums.weight)) : sums.thin;
  Matrix H = std::move(sums.square);
  add_product(H, thin, -thin.transpose());
  return H;
}

}  // namespace

DenseBasis::DenseBasis(const Features& features, Sums& sums, bool intercept)
    : features_(features),
      weight_(sums.weight),
      rotation_(loss_matrix(sums, intercept)),
      H_(rotation_.tridiagonal()) {
  if (intercept) feature_means_ = rotation_.rotate(sums.feature_sum / weight_);
  // Centring can take nearly all of a wide kernel's H, but it leaves the rounding of what it took.
  const double taken = weight_ * feature_means_.squaredNorm();
  H_.diagonal.array() += 2 * std::numeric_limits<double>::epsilon() * taken;
  const double left = H_.norm();
  indefiniteness_ = H_.make_definite() * (taken > left ? left / taken : 1);
}

Reduced DenseBasis::reduce(const TargetSums& targets) const {
  Reduced problem{H_, rotation_.rotate(targets.R), targets.total};
  if (feature_means_.size() == 0) return problem;
  problem.feature_means = feature_means_;
  problem.target_means = targets.sum / weight_;
  problem.R -= feature_means_ * targets.sum.transpose();
  problem.total -= problem.target_means.dot(targets.sum);
  return problem;
}

}  // namespace mtritc
