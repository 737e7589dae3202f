#include "fit/workspace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bases/nystrom.hpp"
#include "common/parallel.hpp"
#include "graphs/neighbors.hpp"

namespace mtritc {
namespace {

// The shares of the memory for K with its factor, and for a basis.
constexpr double kKernelShare = 0.6;
constexpr double kBasisShare = 0.35;

// A factor still serves ridges that are within this ratio of its own.
constexpr double kNearRidges = 2;

// For the preconditioner, more would cost about as much as they save.
constexpr Index kNeighbors = 8;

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
  if (preconditioner_ && preconditioner_->bytes() > factor_bytes()) preconditioner_.reset();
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

Preconditioner& Workspace::precondition(const Vector& ridges) {
  if (preconditioner(ridges) != nullptr) return *preconditioner_;
  return preconditioner_.emplace(gram_, diagonal_, ridges);
}

const Graph& Workspace::neighbors() {
  if (!neighbors_) neighbors_.emplace(nearest_neighbors(gram_, kNeighbors, Distance::induced));
  return *neighbors_;
}

double Workspace::factor_bytes() const {
  const Index side = (gram_.panels() + 1) * kTile;
  return std::max(0.0, kKernelShare * bytes_ - volume(side, side, entry_bytes(precision_)) / 2);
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
