#include "fit/workspace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bases/nystrom.hpp"

namespace mtritc {

Workspace::Workspace(const Gram& gram, double bytes, Indices landmarks)
    : gram_(gram), bytes_(bytes), landmarks_(std::move(landmarks)) {
  require(std::ranges::all_of(landmarks_, [&](Index row) { return 0 <= row && row < gram.size(); }),
          "A landmark is not a row.");
  require(gram.size() > 0, "There are no rows to fit.");
  const Vector diagonal = gram.diagonal();
  require((diagonal.array().abs() < 1e100).all(),
          "The kernel's values overflow. Scale the data, or lower gamma or the degree.");
  require(diagonal.minCoeff() >= 0, "The kernel matrix is not positive semi-definite.");
  scale_ = diagonal.mean();
  precision_ = std::abs(std::log10(scale_)) < 6 ? Precision::float32 : Precision::float64;
}

const KernelOperator& Workspace::stored() {
  if (!stored_) stored_.emplace(gram_, precision_, 0.6 * bytes_);
  return *stored_;
}

bool Workspace::raise_precision() {
  if (std::exchange(precision_, Precision::float64) == Precision::float64) return false;
  stored_.reset();
  return true;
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
