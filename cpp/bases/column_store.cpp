#include "bases/column_store.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"

namespace mtritc {

ColumnStore::ColumnStore(Index rows, Index width, Precision precision)
    : rows_(rows),
      width_(width),
      slab_width_(width * std::max<Index>(1, kTile / width)),
      single_(precision == Precision::float32) {}

template <class T>
Eigen::Map<MatrixOf<T>> ColumnStore::slab(Index number) const {
  return {reinterpret_cast<T*>(slabs_[number].data()), rows_, slab_width_};
}

void ColumnStore::append(const MatrixView& block) {
  const Index offset = cols_ % slab_width_;
  if (offset == 0) slabs_.emplace_back(rows_ * slab_width_ * (single_ ? 4 : 8));
  const Index last = cols_ / slab_width_;
  parallel_ranges(
      rows_, kTile, streamed(volume(20, block.size())),
      [&](Index first, Index count) {
        if (single_) {
          slab<float>(last).block(first, offset, count, width_) =
              block.middleRows(first, count).cast<float>();
        } else {
          slab<double>(last).block(first, offset, count, width_) = block.middleRows(first, count);
        }
      },
      Schedule::blocked);
  cols_ += width_;
}

/// Calls multiply(part, row, height, col, cols, tile, next tile) on all of W. Each thread has its
/// own rows, the same in every pass, so they stay in its cache.
template <class T, class Multiply>
void ColumnStore::for_tiles(const Multiply& multiply) const {
  const Index parts = thread_count();
  const Index length = round_up(ceil_div(rows_, parts), 8);
  const auto run = [&](Index part, int) {
    const Index end = std::min(rows_, (part + 1) * length);
    for (Index col = 0; col < cols_; col += slab_width_) {
      for (Index row = part * length; row < end; row += kTile) {
        const Index height = std::min(kTile, end - row);
        const T* tile = &slab<T>(col / slab_width_)(row, 0);
        const Index next_height = std::min(kTile, end - row - height);
        multiply(part, row, height, col, std::min(slab_width_, cols_ - col), tile,
                 std::span(tile + height * slab_width_, next_height * slab_width_));
      }
    }
  };
  parallel_for(parts, volume(2, cols_, rows_, width_), run, Schedule::fixed);
}

template <class T>
Matrix ColumnStore::overlaps_as(const MatrixView& image) const {
  const Index width = round_up(image.cols(), simd::kColumnStep<T>);
  const MatrixOf<T> rounded = padded<T>(image, rows_, width);
  Matrix sums = Matrix::Zero(thread_count() * cols_, width);
  for_tiles<T>(
      [&](Index part, Index row, Index height, Index col, Index cols, const T* tile, auto next) {
        simd::multiply_add<T>({tile, 1, slab_width_}, &rounded(row, 0), width, cols, height, width,
                              &sums(part * cols_ + col, 0), width, next);
      });
  for (Index first = cols_; first < sums.rows(); first += cols_)
    sums.topRows(cols_) += sums.middleRows(first, cols_);
  return sums.topLeftCorner(cols_, image.cols());
}

template <class T>
void ColumnStore::subtract_as(MatrixSlot block, const Matrix& X) const {
  const MatrixOf<T> minus = -X.cast<T>();
  for_tiles<T>(
      [&](Index, Index row, Index height, Index col, Index cols, const T* tile, auto next) {
        simd::multiply_add<T>({tile, slab_width_, 1}, &minus(col, 0), width_, height, cols, width_,
                              &block(row, 0), block.outerStride(), next);
      });
}

Matrix ColumnStore::overlaps(const MatrixView& image) const {
  return single_ ? overlaps_as<float>(image) : overlaps_as<double>(image);
}

double ColumnStore::project_out(MatrixSlot block, const MatrixView& image) const {
  const Matrix X = overlaps(image);
  single_ ? subtract_as<float>(block, X) : subtract_as<double>(block, X);
  return X.squaredNorm();
}

Matrix ColumnStore::combine(const MatrixView& X) const {
  const Index width = round_up(X.cols(), simd::kLanes<double>);
  const Matrix right = padded(X, X.rows(), width);
  Matrix result = Matrix::Zero(rows_, width);
  parallel_ranges(rows_, kTile, volume(2, rows_, X.size()), [&](Index row, Index height) {
    Matrix widened(single_ ? height : 0, slab_width_);
    for (Index col = 0; col < cols_; col += slab_width_) {
      const Index depth = std::min(slab_width_, cols_ - col);
      if (single_) {
        widened.leftCols(depth) =
            slab<float>(col / slab_width_).block(row, 0, height, depth).cast<double>();
      }
      const double* tile = single_ ? widened.data() : &slab<double>(col / slab_width_)(row, 0);
      simd::multiply_add<double>({tile, slab_width_, 1}, right.data() + col * width, width, height,
                                 depth, width, result.data() + row * width, width);
    }
  });
  return result.leftCols(X.cols());
}

}  // namespace mtritc
