#include "kernels/points.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc {

namespace {

constexpr Index kLanePair = 2 * simd::kLanes<double>;

// From this many features on, |x|² + |z|² − 2 x·z is quicker than a sum of squared differences.
constexpr Index kManyFeatures = 24;

// It is trusted where it is at least this share of |x|² + |z|², so it loses at most seven bits.
constexpr double kTrusted = 1.0 / 128;

}  // namespace

Vector central_point(const MatrixView& X) {
  Vector point = Vector::Zero(X.cols());
  const Index count = std::min<Index>(X.rows(), 7);
  std::array<double, 7> values{};
  for (Index col = 0; col < X.cols() && count > 0; ++col) {
    for (Index i = 0; i < count; ++i) values.at(i) = X(i * X.rows() / count, col);
    std::nth_element(values.begin(), values.begin() + count / 2, values.begin() + count);
    point[col] = values.at(count / 2);
  }
  return point;
}

Points::Points(Index size, Index depth, bool with_norms)
    : size_(size),
      depth_(depth),
      packed_(round_up(size, kStrip) * depth),
      norms_(Vector::Zero(with_norms ? round_up(size, kTile) + kStrip : 0)) {
  if (size % kStrip > 0) packed_.tail(kStrip * depth).setZero();
}

Points::Points(const Space& space, const MatrixView& X, const Vector& origin)
    : Points(X.rows(), std::ssize(space.features),
             space.metric == Metric::squared_euclidean &&
                 std::ssize(space.features) >= kManyFeatures) {
  const bool scaled = !space.scales.empty() && !compares_codes(space.metric);
  const bool shifted = (scaled || norms_.size() > 0) && space.metric != Metric::dot;
  parallel_ranges(
      size_, kStrip, volume(20, size_, depth_),
      [&](Index first, Index count) {
        using Strip = Eigen::Array<double, kStrip, 1>;
        Strip squares = Strip::Zero();
        for (Index k = 0; k < depth_; ++k) {
          const Index feature = space.features[k];
          const double shift = shifted ? origin[feature] : 0;
          const double scale = scaled ? space.scales[k] : 1;
          double* out = packed_.data() + offset(first) + k * kStrip;
          for (Index i = 0; i < count; ++i) out[i] = (X(first + i, feature) - shift) * scale;
        }
        if (norms_.size() == 0) return;
        for (Index k = 0; k < depth_; ++k)
          squares += Eigen::Map<Strip>(packed_.data() + offset(first) + k * kStrip).square();
        norms_.segment<kStrip>(first) = squares;
      },
      Schedule::blocked);
}

Points Points::subset(std::span<const Index> rows) const {
  Points result(std::ssize(rows), depth_, norms_.size() > 0);
  for (Index n = 0; n < result.size_; ++n) {
    const double* in = packed_.data() + offset(rows[n]);
    double* out = result.packed_.data() + result.offset(n);
    for (Index k = 0; k < depth_; ++k) out[k * kStrip] = in[k * kStrip];
    if (norms_.size() > 0) result.norms_[n] = norms_[rows[n]];
  }
  return result;
}

template <class Op>
void Points::sum_tile(Index first, Index count, const Points& centers, Index panel,
                      double* out) const {
  constexpr Index kDepth = 192;  // a strip of centres this deep stays in the first-level cache
  static_assert(kStrip % kLanePair == 0);
  const Index cols = std::min(kTile, centers.size_ - panel * kTile);
  for (Index k = 0; k == 0 || k < depth_; k += kDepth) {
    const Index depth = std::min(kDepth, depth_ - k);
    for (Index col = 0; col < cols; col += kLanePair) {
      const double* B = centers.packed_.data() + centers.offset(panel * kTile + col) + k * kStrip;
      const auto sum_rows = [&]<int Rows>(Index row) {
        const simd::Strided<double> A{packed_.data() + offset(first + row) + k * kStrip, 1, kStrip};
        if (k == 0) {
          simd::block<Op, Rows, 2, false>(A, B, kStrip, depth, out + row * kTile + col, kTile);
        } else {
          simd::block<Op, Rows, 2>(A, B, kStrip, depth, out + row * kTile + col, kTile);
        }
        return Rows;
      };
      for (Index row = 0; row < count;) {
        const bool eight = simd::kWide && (first + row) % 8 == 0 && row + 4 < count;
        row += eight ? sum_rows.template operator()<8>(row) : sum_rows.template operator()<4>(row);
      }
    }
  }
}

void Points::code_tile(const Space& space, Index first, Index count, const Points& centers,
                       Index panel, double* out) const {
  const Index cols = std::min(kTile, centers.size_ - panel * kTile);
  using P = simd::Packets<double>;
  constexpr Index kRows = 4;
  const std::vector<double> scales = space.scales.empty() ? std::vector(depth_, 1.0) : space.scales;
  // The Hamming distance is the sum of all the scales, less those of the matches.
  const bool hamming = space.metric == Metric::hamming;
  const P::Type total = P::broadcast(std::accumulate(scales.begin(), scales.end(), 0.0));
  for (Index col = 0; col < cols; col += simd::kLanes<double>) {
    const double* theirs = centers.packed_.data() + centers.offset(panel * kTile + col);
    for (Index row = 0; row < count; row += kRows) {
      const double* own = packed_.data() + offset(first + row);
      P::Type sums[kRows];
      for (P::Type& sum : sums) sum = P::broadcast(0);
      for (Index k = 0; k < depth_; ++k) {
        const P::Type scale = P::broadcast(scales[k]);
        const P::Type codes = P::load(theirs + k * kStrip);
#pragma GCC unroll 4
        for (Index r = 0; r < kRows; ++r) {
          sums[r] += P::where_equal(scale, codes, P::broadcast(own[k * kStrip + r]));
        }
      }
      for (Index r = 0; r < kRows; ++r) {
        P::store(out + (row + r) * kTile + col, hamming ? P::Type(total - sums[r]) : sums[r]);
      }
    }
  }
}

void Points::products_to_distances(Index first, Index count, const Points& centers, Index panel,
                                   double* out) const {
  const double* theirs = centers.norms_.data() + panel * kTile;
  const Index cols = std::min(kTile, centers.size_ - panel * kTile);
  for (Index row = 0; row < count; row += 4) {
    std::int64_t doubtful = 0;  // such entries are marked by −1
    for (Index i = row; i < row + 4; ++i) {
      const double own = norms_[first + i];
      double* line = out + i * kTile;
#pragma omp simd reduction(| : doubtful)
      for (Index j = 0; j < kTile; ++j) {
        const double distance = (own + theirs[j]) - 2 * line[j];
        const bool trusted = distance >= kTrusted * (own + theirs[j]);
        line[j] = trusted ? distance : -1.0;
        doubtful |= trusted ? 0 : 1;
      }
    }
    for (Index col = 0; doubtful != 0 && col < cols; col += kLanePair) {
      using Block = Eigen::Array<double, 4, kLanePair, Eigen::RowMajor>;
      Eigen::Map<Block, 0, Eigen::OuterStride<kTile>> block(out + row * kTile + col);
      if (block.minCoeff() >= 0) continue;
      Block exact;
      simd::block<simd::SquaredDifference, 4, 2, false, double>(
          {packed_.data() + offset(first + row), 1, kStrip},
          centers.packed_.data() + centers.offset(panel * kTile + col), kStrip, depth_,
          exact.data(), kLanePair);
      // By the sign bit, because GCC 12 miscompiles the masked loads that a select would become.
      for (Index i = 0; i < 4; ++i) {
        double* line = &block(i, 0);
#pragma omp simd
        for (Index j = 0; j < kLanePair; ++j) {
          const auto marked = std::bit_cast<std::int64_t>(line[j]);
          const std::int64_t mask = marked >> 63;
          line[j] = std::bit_cast<double>((marked & ~mask) |
                                          (std::bit_cast<std::int64_t>(exact(i, j)) & mask));
        }
      }
    }
  }
}

void Points::metric_tile(const Space& space, Index first, Index count, const Points& centers,
                         Index panel, double* out) const {
  const Index cols = std::min(kTile, centers.size_ - panel * kTile);
  if (cols < kTile) std::fill_n(out, round_up(count, 4) * kTile, 0.0);
  switch (space.metric) {
    case Metric::dot: sum_tile<simd::Multiply>(first, count, centers, panel, out); break;
    case Metric::squared_euclidean:
      if (norms_.size() > 0) {
        sum_tile<simd::Multiply>(first, count, centers, panel, out);
        products_to_distances(first, count, centers, panel, out);
      } else {
        sum_tile<simd::SquaredDifference>(first, count, centers, panel, out);
      }
      break;
    case Metric::manhattan:
      sum_tile<simd::AbsoluteDifference>(first, count, centers, panel, out);
      break;
    case Metric::hamming:
    case Metric::matches: code_tile(space, first, count, centers, panel, out); break;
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
    } else if (space.metric == Metric::matches) {
      for (Index k = 0; k < depth_; ++k) result[row] += space.scales.empty() ? 1 : space.scales[k];
    } else if (space.metric == Metric::table) {
      result[row] = space.table.data[static_cast<Index>(*x) * (space.table.cols + 1)];
    }
  }
  return result;
}

}  // namespace mtritc
