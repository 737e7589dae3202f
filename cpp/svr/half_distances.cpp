#include "svr/half_distances.hpp"

#include <algorithm>
#include <cmath>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc::svr {

namespace {

constexpr double kLargestValue = 1e36;  // a few of these still sum within float32's range
// Relative ridges just above the rounding of E, without and with its remainder.
constexpr double kSingleRidge = 1e-7;
constexpr double kDoubleRidge = 1e-13;

}  // namespace

HalfDistances::HalfDistances(Index size) : size_(size), values_(size * stride()) {
  for (Index i = 0; i < size; ++i) std::fill_n(row(i).data() + size, stride() - size, 0.0F);
}

HalfDistances::HalfDistances(const Mixture& kernel, bool exact) : HalfDistances(kernel.size()) {
  if (exact) remainder_ = std::make_unique<HalfDistances>(size_);
  const Vector half = kernel.diagonal() / 2;
  require((half.array().abs() < kLargestValue).all(),
          "The kernel's values are too large. Scale X, or lower gamma or the degree.");
  Eigen::Map<MatrixOf<float>> E(values_.data(), size_, stride());
  const Index panels = ceil_div(size_, kTile);
  parallel_for(panels, volume(size_, size_, kernel.entry_flops()), [&](Index item, int) {
    const Index panel = panels - 1 - item;  // the longest first
    const Index top = panel * kTile;
    const Index height = std::min(kTile, size_ - top);
    Matrix tile(kTile, kTile);
    for (Index left = 0; left <= top; left += kTile) {
      const Index width = std::min(kTile, size_ - left);
      kernel.tile(kernel, top, height, left / kTile, tile.data());
      for (Index i = 0; i < height; ++i) {
        float* out = &E(top + i, left);
        const double* values = &tile(i, 0);
        const double* others = &half[left];
        const double own = half[top + i];
#pragma omp simd
        for (Index j = 0; j < width; ++j) out[j] = static_cast<float>(own + others[j] - values[j]);
        for (Index j = 0; exact && j < width; ++j) {
          const auto lost = static_cast<float>(own + others[j] - values[j] - out[j]);
          remainder_->row(top + i)[left + j] = remainder_->row(left + j)[top + i] = lost;
        }
      }
      if (left == top) continue;
      E.block(left, top, width, height) = E.block(top, left, height, width).transpose();
    }
  });
}

double HalfDistances::bytes(Index size) {
  return volume(size, round_up(size, kPadding), sizeof(float));
}

HalfDistances HalfDistances::subset(std::span<const Index> rows) const {
  HalfDistances result(std::ssize(rows));
  parallel_ranges(result.size_, kTile, volume(result.size_, size_, 8),
                  [&](Index first, Index count) {
                    for (Index i = first; i < first + count; ++i)
                      result.row(i) = row(rows[i])(rows);
                  });
  return result;
}

void HalfDistances::add_product(std::span<const Index> rows, const MatrixView& coef,
                                MatrixSlot out) const {
  // Few long runs of memory at a time, which the prefetcher can follow.
  constexpr Index kDepth = 16;
  constexpr Index kWidth = 48 * kPadding;
  const Index step = round_up(ceil_div(size_, 2 * ceil_div(size_, 2 * kWidth)), kPadding);
  parallel_ranges(size_, step, volume(coef.size(), size_, 8), [&](Index left, Index width) {
    const Index cols = round_up(width, kPadding);
    Matrix strip(kDepth, cols);
    Matrix sums = Matrix::Zero(coef.rows(), cols);
    for (Index first = 0; first < coef.cols(); first += kDepth) {
      const Index depth = std::min(kDepth, coef.cols() - first);
      for (Index k = 0; k < depth; ++k) {
        std::copy_n(row(rows[first + k]).data() + left, cols, &strip(k, 0));
      }
      simd::multiply_add<double>({coef.data() + first, coef.outerStride(), 1}, strip.data(), cols,
                                 coef.rows(), depth, cols, sums.data(), cols);
    }
    out.middleCols(left, width) += sums.leftCols(width);
  });
  if (remainder_) remainder_->add_product(rows, coef, out);
}

Vector HalfDistances::entries(Index i, std::span<const Index> columns) const {
  Vector result = row(i)(columns).cast<double>();
  if (remainder_) result += remainder_->entries(i, columns);
  return result;
}

Matrix HalfDistances::curvature(std::span<const Index> rows) const {
  const auto others = rows.first(rows.size() - 1);
  const Vector to_anchor = entries(rows.back(), others);
  Matrix result(others.size(), others.size());
  for (Index i = 0; i < result.rows(); ++i) {
    // (eᵢ − eₐ)ᵀ K (eⱼ − eₐ) = Eᵢₐ + Eⱼₐ − Eᵢⱼ
    result.row(i) = to_anchor.array() + to_anchor[i] - entries(others[i], others).array();
  }
  const double ridge =
      (remainder_ ? kDoubleRidge : kSingleRidge) * std::sqrt(static_cast<double>(rows.size()));
  result.diagonal().array() += ridge * (to_anchor.array() + to_anchor.mean()) + 1e-100;
  return result;
}

}  // namespace mtritc::svr
