#include "operators/kernel_operator.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "common/parallel.hpp"
#include "kernels/evaluate.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

constexpr Index kArea = kTile * kTile;
constexpr Index kBlockRows = 24;    // the microkernel's blocks all divide this
constexpr Index kSplitRows = 2000;  // below this, finding L would be a tenth of a fit

/// Tiles are handed to the threads in runs of this many.
Index run_length(Index tiles) { return std::clamp<Index>(tiles / 32, 1, 32); }

/// L: Nyström's approximation to K's leading eigenvectors, if they make up most of K.
Matrix leading_factor(const Gram& gram) {
  constexpr Index kRank = 16;
  constexpr Index kSample = 64;
  constexpr double kLeastValue = 1e-4;  // of the largest: the inverse of less magnifies rounding
  constexpr double kMostOfK = 0.85;     // of its squared norm: less shrinks the rounding too little
  const Indices sample = spread_rows(gram.size(), kSample);
  Matrix among(kSample, kSample);
  kernel_matrix(gram.subset(sample), among);
  const auto [values, vectors] = symmetric_eigen(among);
  const Index rank = (values.head(kRank).array() > kLeastValue * values[0]).count();
  if (!(values.head(rank).squaredNorm() > kMostOfK * values.squaredNorm())) return {};
  return product(
      kernel_columns(gram, sample),
      vectors.leftCols(rank) * values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal());
}

}  // namespace

KernelOperator::KernelOperator(const Gram& gram, Precision precision, double bytes)
    : gram_(gram),
      precision_(precision),
      tiles_(lower_tiles(gram.panels())),
      places_(gram.panels(), gram.panels()) {
  for (Index place = 0; const auto& [row, col] : tiles_) places_(row, col) = place++;
  if (precision == Precision::float64) {
    store(doubles_, bytes);
    return;
  }
  const bool whole = volume(tiles_.size(), kArea, sizeof(float)) <= bytes;
  if (whole && size() >= kSplitRows) split(leading_factor(gram));
  store(singles_, bytes);
  if (thin_.size() > 0) {
    const Eigen::Map<const Eigen::VectorXf> rest(singles_.data(), stored_ * kArea);
    const Index stride = ceil_div(rest.size(), 100'000) | 1;  // a sample is enough
    const double rms = std::sqrt(rest(Eigen::seq(0, Eigen::last, stride)).array().square().mean());
    const double norm = volume(size(), rms);
    rounded_share_ = norm / std::hypot(norm, inner(thin_, thin_).norm());
  }
}

void KernelOperator::split(const Matrix& L) {
  if (L.size() == 0) return;
  thin_ = padded(L, gram_.panels() * kTile, L.cols());
  transposed_.resize(gram_.panels() * L.cols(), kTile);
  for (Index panel = 0; panel < gram_.panels(); ++panel) {
    transposed_.middleRows(panel * L.cols(), L.cols()) =
        thin_.middleRows(panel * kTile, kTile).transpose();
  }
}

void KernelOperator::subtract_thin_tile(Index row, Index col, double* out) const {
  const Index rank = thin_.cols();
  if (rank == 0) return;
  const Matrix left = -thin_.middleRows(row * kTile, kTile);
  simd::multiply_add<double>({left.data(), rank, 1}, &transposed_(col * rank, 0), kTile, kTile,
                             rank, kTile, out, kTile);
}

double KernelOperator::entry(Index i, Index j) const {
  const auto [col, row] = std::minmax(i, j);
  const Index at = places_(row / kTile, col / kTile) * kArea + row % kTile * kTile + col % kTile;
  if (precision_ == Precision::float64) return doubles_.data()[at];
  return singles_.data()[at] + (thin_.size() > 0 ? thin_.row(row).dot(thin_.row(col)) : 0);
}

template <class T>
void KernelOperator::compute_tile(Index index, T* out) const {
  const auto [row, col] = tiles_[index];
  if constexpr (std::is_same_v<T, double>) {
    gram_.square(row, col, out);
  } else {
    thread_local const Buffer<double> scratch(kArea);
    double* exact = scratch.data();
    gram_.square(row, col, exact);
    subtract_thin_tile(row, col, exact);
    // Tiny values would make subnormal products, which are a hundred times slower on some CPUs.
#pragma omp simd
    for (Index i = 0; i < kArea; ++i) {
      out[i] = static_cast<T>(std::abs(exact[i]) > 1e-25 ? exact[i] : 0.0);
    }
  }
}

template <class T>
void KernelOperator::store(Buffer<T>& storage, double bytes) {
  stored_ = static_cast<Index>(
      std::clamp(bytes / volume(kArea, sizeof(T)), 0.0, static_cast<double>(tiles_.size())));
  storage = Buffer<T>(stored_ * kArea);
  const double flops = volume(stored_, kArea, gram_.entry_flops());
  parallel_ranges(stored_, 2 * run_length(stored_), flops, [&](Index first, Index count) {
    for (Index t = first; t < first + count; ++t) compute_tile(t, storage.data() + t * kArea);
  });
}

template <class T>
Matrix KernelOperator::multiply(const Buffer<T>& storage, const MatrixView& V) const {
  const Index rows = gram_.panels() * kTile;
  const Index cols = round_up(V.cols(), simd::kColumnStep<T>);
  const MatrixOf<T> input = padded<T>(V, rows, cols);
  std::vector<Matrix> sums(thread_count());

  const Index count = std::ssize(tiles_);
  const Index run = run_length(count);
  const auto multiply_run = [&](Index item, int thread) {
    thread_local const Buffer<T> scratch(kArea);
    Matrix& sum = sums[thread];
    if (sum.size() == 0) sum.setZero(rows, cols);
    for (Index t = item * run; t < std::min(count, (item + 1) * run); ++t) {
      T* tile = t < stored_ ? storage.data() + t * kArea : scratch.data();
      if (t >= stored_) compute_tile(t, tile);
      const Index top = tiles_[t].first * kTile;
      const Index left = tiles_[t].second * kTile;
      const Index height = std::min(kTile, round_up(size() - top, kBlockRows));
      const std::span<const T> next(tile + kArea, t + 1 < stored_ ? kArea : 0);
      if constexpr (std::is_same_v<T, float> && !simd::kWide) {
        static_assert(simd::kSymmetricSide == kTile);
        if (cols == simd::kLanes<T> && top != left) {
          simd::multiply_both_ways(tile, height, &input(top, 0), &input(left, 0), &sum(top, 0),
                                   &sum(left, 0), next);
          continue;
        }
      }
      simd::multiply_add<T>({tile, kTile, 1}, &input(left, 0), cols, height, kTile, cols,
                            &sum(top, 0), cols, next.first(next.size() / 2));
      if (top == left) continue;
      simd::multiply_add<T>({tile, 1, kTile}, &input(top, 0), cols, kTile, height, cols,
                            &sum(left, 0), cols, next.last(next.size() / 2));
    }
  };
  parallel_for(ceil_div(count, run), volume(2, rows, rows, cols), multiply_run, Schedule::fixed);

  Matrix result(V.rows(), V.cols());
  parallel_ranges(
      V.rows(), kTile, streamed(volume(20, V.size())),
      [&](Index first, Index size) {
        auto out = result.middleRows(first, size);
        out.setZero();
        for (const Matrix& sum : sums) {
          if (sum.size() > 0) out += sum.block(first, 0, size, V.cols());
        }
      },
      Schedule::blocked);
  return result;
}

Matrix KernelOperator::apply(const MatrixView& V) const {
  require(V.rows() == size(), "V must have one row for each centre.");
  if (V.size() == 0) return V;
  if (precision_ == Precision::float64) return multiply(doubles_, V);
  Matrix result = multiply(singles_, V);
  if (thin_.size() > 0) add_product(result, thin_.topRows(size()), inner(thin_.topRows(size()), V));
  return result;
}

}  // namespace mtritc
