#include "operators/kernel_operator.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

constexpr Index kArea = kTile * kTile;

/// Tiles are handed to the threads in runs of this many.
Index run_length(Index tiles) { return std::clamp<Index>(tiles / 32, 1, 32); }

}  // namespace

KernelOperator::KernelOperator(const Gram& gram, Precision precision, double bytes)
    : gram_(gram), precision_(precision), tiles_(lower_tiles(gram.panels())) {
  if (precision == Precision::float32) {
    store(singles_, bytes);
  } else {
    store(doubles_, bytes);
  }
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
  const Index cols = round_up(V.cols(), simd::kLanes<T>);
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
      const Index height = std::min(kTile, round_up(size() - top, 24));
      const std::span<const T> next(tile + kArea, t + 1 < stored_ ? kArea : 0);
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
      V.rows(), kTile, volume(20, V.size()),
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
  return precision_ == Precision::float32 ? multiply(singles_, V) : multiply(doubles_, V);
}

}  // namespace mtritc
