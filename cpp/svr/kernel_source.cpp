#include "svr/kernel_source.hpp"

#include <algorithm>
#include <utility>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc::svr {
namespace {

/// coef · K(rows, :), a tile at a time.
Matrix computed_product(const Mixture& kernel, const Indices& rows, const Matrix& coef) {
  constexpr Index kDepth = 32;  // a tile this short stays in the first-level cache
  const Mixture packed = kernel.subset(rows);
  Matrix result(coef.rows(), kernel.size());
  const double flops = volume(coef.cols(), kernel.size(), kernel.entry_flops());
  parallel_ranges(kernel.size(), kTile, flops, [&](Index left, Index width) {
    Matrix tile(kDepth, kTile);
    Matrix sums = Matrix::Zero(coef.rows(), kTile);
    for (Index first = 0; first < coef.cols(); first += kDepth) {
      const Index depth = std::min(kDepth, coef.cols() - first);
      kernel.tile(packed, first, depth, left / kTile, tile.data());
      simd::multiply_add<double>({coef.data() + first, coef.cols(), 1}, tile.data(), kTile,
                                 coef.rows(), depth, kTile, sums.data(), kTile);
    }
    result.middleCols(left, width) = sums.leftCols(width);
  });
  return result;
}

}  // namespace

KernelSource::KernelSource(Mixture kernel, std::optional<HalfDistances> stored)
    : kernel_(std::move(kernel)), diagonal_(kernel_.diagonal()), stored_(std::move(stored)) {}

KernelSource::KernelSource(const Gram& gram, bool store)
    : KernelSource(Mixture{{{1, gram}}}, std::nullopt) {
  if (store) stored_.emplace(kernel_);
}

void KernelSource::make_exact() {
  stored_.reset();
  exact_ = true;
}

double KernelSource::rounding() const {
  const double computed = 1e-15 * diagonal_.cwiseAbs().mean();
  if (!stored_) return computed;
  return computed + 2e-8 * stored_->row(size() / 2).cast<double>().cwiseAbs().mean();
}

HalfDistances KernelSource::block(std::span<const Index> rows) const {
  return stored_ ? stored_->subset(rows) : HalfDistances(kernel_.subset(rows), exact_);
}

Matrix KernelSource::product(const MatrixView& coef) const {
  Indices rows;
  for (Index i = 0; i < size(); ++i) {
    if ((coef.col(i).array() != 0).any()) rows.push_back(i);
  }
  const Matrix used = coef(Eigen::all, rows);
  if (!stored_) return computed_product(kernel_, rows, used);

  // K = ½ (diagonal 1ᵀ + 1 diagonalᵀ) − E
  Matrix result(coef.rows(), size());
  for (Index k = 0; k < coef.rows(); ++k) {
    result.row(k) = (coef.row(k).sum() * diagonal_.array() + coef.row(k).dot(diagonal_)) / 2;
  }
  stored_->add_product(rows, -used, result);
  return result;
}

}  // namespace mtritc::svr
