#include "kernels/points.hpp"

#include <algorithm>

#include "linalg/microkernel.hpp"

namespace mtritc {

Points::Points(Index size, Index depth)
    : size_(size), depth_(depth), packed_(Vector::Zero(round_up(size, kStrip) * depth)) {}

Points::Points(const Space& space, const MatrixView& X, const Vector& origin)
    : Points(X.rows(), std::ssize(space.features)) {
  const bool scaled = !space.scales.empty();
  const bool shifted = scaled && space.metric != Metric::dot;
  for (Index row = 0; row < size_; ++row) {
    double* out = packed_.data() + offset(row);
    for (Index k = 0; k < depth_; ++k) {
      const Index feature = space.features[k];
      const double value = shifted ? X(row, feature) - origin[feature] : X(row, feature);
      out[k * kStrip] = scaled ? value * space.scales[k] : value;
    }
  }
}

Points Points::subset(std::span<const Index> rows) const {
  Points result(std::ssize(rows), depth_);
  for (Index n = 0; n < result.size_; ++n) {
    const double* in = packed_.data() + offset(rows[n]);
    double* out = result.packed_.data() + result.offset(n);
    for (Index k = 0; k < depth_; ++k) out[k * kStrip] = in[k * kStrip];
  }
  return result;
}

template <class Op>
void Points::sum_tile(Index first, Index count, const Points& centers, Index panel,
                      double* out) const {
  constexpr Index kWidth = 2 * simd::kLanes<double>;
  constexpr Index kDepth = 192;  // a strip of centres this deep stays in the first-level cache
  static_assert(kStrip % kWidth == 0);
  const Index cols = std::min(kTile, centers.size_ - panel * kTile);
  for (Index k = 0; k == 0 || k < depth_; k += kDepth) {
    const Index depth = std::min(kDepth, depth_ - k);
    for (Index col = 0; col < cols; col += kWidth) {
      const double* B = centers.packed_.data() + centers.offset(panel * kTile + col) + k * kStrip;
      for (Index row = 0; row < count; row += 4) {
        const simd::Strided<double> A{packed_.data() + offset(first + row) + k * kStrip, 1, kStrip};
        if (k == 0) {
          simd::block<Op, 4, 2, false>(A, B, kStrip, depth, out + row * kTile + col, kTile);
        } else {
          simd::block<Op, 4, 2>(A, B, kStrip, depth, out + row * kTile + col, kTile);
        }
      }
    }
  }
}

void Points::metric_tile(const Space& space, Index first, Index count, const Points& centers,
                         Index panel, double* out) const {
  const Index cols = std::min(kTile, centers.size_ - panel * kTile);
  if (cols < kTile) std::fill_n(out, count * kTile, 0.0);
  switch (space.metric) {
    case Metric::dot: sum_tile<simd::Multiply>(first, count, centers, panel, out); break;
    case Metric::squared_euclidean:
      sum_tile<simd::SquaredDifference>(first, count, centers, panel, out);
      break;
    case Metric::manhattan:
      sum_tile<simd::AbsoluteDifference>(first, count, centers, panel, out);
      break;
    case Metric::table:
      const double* columns = centers.packed_.data() + panel * kTile;
      for (Index row = 0; row < count; ++row) {
        const double* line =
            space.table.data + static_cast<Index>(packed_[first + row]) * space.table.cols;
        for (Index col = 0; col < cols; ++col) {
          out[row * kTile + col] = line[static_cast<Index>(columns[col])];
        }
      }
  }
}

Vector Points::metric_diagonal(const Space& space) const {
  Vector result = Vector::Zero(size_);
  for (Index row = 0; row < size_; ++row) {
    const double* x = packed_.data() + offset(row);
    if (space.metric == Metric::dot) {
      for (Index k = 0; k < depth_; ++k) result[row] += x[k * kStrip] * x[k * kStrip];
    } else if (space.metric == Metric::table) {
      result[row] = space.table.data[static_cast<Index>(*x) * (space.table.cols + 1)];
    }
  }
  return result;
}

}  // namespace mtritc
