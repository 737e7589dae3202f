#pragma once

#include <span>

#include "kernels/kernel.hpp"
#include "linalg/simd.hpp"

namespace mtritc {

/// Kernel matrices are computed in squares of this side.
constexpr Index kTile = 96;

/// A point amid the rows of X that no outlier can move: for each column, a median of a few rows.
Vector central_point(const MatrixView& X);

/// Some rows as one Space sees them: its features, scaled, and packed for the vector registers.
class Points {
 public:
  /// Rows are packed in strips of this many, feature by feature.
  static constexpr Index kStrip = simd::kWide ? 16 : 8;

  /// Distances are taken about `origin`, a `central_point`, so a large offset costs no digits.
  Points(const Space& space, const MatrixView& X, const Vector& origin);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Points subset(std::span<const Index> rows) const;

  /// Writes the metric between rows [first, first + count) of these points and the kTile points of
  /// `centers` from panel · kTile, with a row stride of kTile. `first` is a multiple of 4, and
  /// `count` is rounded up to one. Distances are zero for equal rows, symmetric, and right to 13
  /// digits however near the rows are: wherever |x|² + |z|² − 2 x·z would cancel, they are sums of
  /// differences.
  void metric_tile(const Space& space, Index first, Index count, const Points& centers, Index panel,
                   double* out) const;

  /// The metric between each point and itself.
  [[nodiscard]] Vector metric_diagonal(const Space& space) const;

 private:
  Points(Index size, Index depth, bool with_norms);
  [[nodiscard]] Index offset(Index row) const {
    return row / kStrip * kStrip * depth_ + row % kStrip;
  }
  template <class Op>
  void sum_tile(Index first, Index count, const Points& centers, Index panel, double* out) const;

  void code_tile(const Space& space, Index first, Index count, const Points& centers, Index panel,
                 double* out) const;
  void products_to_distances(Index first, Index count, const Points& centers, Index panel,
                             double* out) const;

  Index size_;
  Index depth_;
  Vector packed_;
  Vector norms_;  // squared, and padded with zeros; empty unless distances go by way of products
};

}  // namespace mtritc
