#include "fit/workspace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bases/nystrom.hpp"
#include "common/parallel.hpp"

namespace mtritc {
namespace {

// The shares of the memory for K with its factor, and for a basis.
constexpr double kKernelShare = 0.6;
constexpr double kBasisShare = 0.35;

// Factoring in float32 adds a matrix whose norm is about this times √N times K's diagonal. The
// ridge must be above that.
constexpr double kFactorRounding = 5e-7;

// A factor still serves ridges that are within this ratio of its own.
constexpr double kNearRidges = 2;

}  // namespace

Workspace::Workspace(const Gram& gram, double bytes, Indices landmarks)
    : gram_(gram), bytes_(bytes), landmarks_(std::move(landmarks)) {
  require(std::ranges::all_of(landmarks_, [&](Index row) { return 0 <= row && row < gram.size(); }),
          "A landmark is not a row.");
  require(gram.size() > 0, "There are no rows to fit.");
  diagonal_ = gram.diagonal();
  require((diagonal_.array().abs() < 1e100).all(),
          "The kernel's values overflow. Scale the data, or lower gamma or the degree.");
  require(diagonal_.minCoeff() >= 0, "The kernel matrix is not positive semi-definite.");
  scale_ = diagonal_.mean();
  precision_ = suits_float32(scale_) ? Precision::float32 : Precision::float64;
}

const KernelOperator& Workspace::stored() {
  if (!stored_) stored_.emplace(gram_, precision_, kKernelShare * bytes_);
  return *stored_;
}

bool Workspace::raise_precision() {
  if (std::exchange(precision_, Precision::float64) == Precision::float64) return false;
  stored_.reset();
  if (!has_room_for_factor(Precision::float64)) preconditioner_.reset();
  return true;
}

void Workspace::release() {
  stored_.reset();
  preconditioner_.reset();
}

double Workspace::basis_bytes() const { return kBasisShare * bytes_; }

const Preconditioner* Workspace::preconditioner(const Vector& ridges) const {
  if (!preconditioner_) return nullptr;
  const Eigen::ArrayXd ratios = ridges.array() / preconditioner_->ridges().array();
  return (ratios < kNearRidges && ratios > 1 / kNearRidges).all() ? &*preconditioner_ : nullptr;
}

const Preconditioner* Workspace::precondition(const Vector& ridges) {
  if (const Preconditioner* kept = preconditioner(ridges)) return kept;
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    if (precision < factor_precision(ridges) || precision > precision_) continue;
    if (!has_room_for_factor(precision)) break;
    preconditioner_.reset();
    preconditioner_ = Preconditioner::factor(stored(), diagonal_, ridges, precision);
    if (preconditioner_) return &*preconditioner_;
  }
  return nullptr;
}

Precision Workspace::factor_precision(const Vector& ridges) const {
  const double rounding = kFactorRounding * std::sqrt(static_cast<double>(ridges.size()));
  const bool single = diagonal_.cwiseQuotient(ridges).mean() * rounding < 1;
  return single ? Precision::float32 : Precision::float64;
}

bool Workspace::has_room_for_factor(Precision precision) const {
  const Index side = (gram_.panels() + 1) * kTile;
  const Index entry = entry_bytes(precision) + entry_bytes(std::max(precision, precision_));
  return volume(side, side, entry) / 2 <= kKernelShare * bytes_;
}

Matrix Workspace::exact_product(const MatrixView& V) const {
  if (stored_ && precision_ == Precision::float64) return stored_->apply(V);
  return KernelOperator(gram_, Precision::float64, 0).apply(V);
}

Matrix Workspace::quick_product(const MatrixView& V) const {
  return stored_ ? stored_->apply(V) : exact_product(V);
}

const Features& Workspace::features() {
  if (features_) return *features_;
  if (exact()) {
    features_ = std::make_unique<DirectFeatures>(gram_);
  } else {
    features_ = std::make_unique<NystromFeatures>(gram_.subset(landmarks_), gram_.centers());
  }
  return *features_;
}

}  // namespace mtritc
