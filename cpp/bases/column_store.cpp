#include "bases/column_store.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

// A slab has this many columns, and is multiplied in tiles of this many rows.
constexpr Index kSlabWidth = 48;
constexpr Index kTileHeight = 96;

}  // namespace

template <class T>
Eigen::Map<MatrixOf<T>> ColumnStore::slab(Index number) const {
  return {reinterpret_cast<T*>(slabs_[number].data()), rows_, kSlabWidth};
}

void ColumnStore::append(const MatrixView& block) {
  for (Index done = 0; done < block.cols();) {
    const Index offset = cols_ % kSlabWidth;
    const Index last = cols_ / kSlabWidth;
    if (last == std::ssize(slabs_)) slabs_.emplace_back(rows_ * kSlabWidth * (single_ ? 4 : 8));
    const Index width = std::min(block.cols() - done, kSlabWidth - offset);
    parallel_ranges(
        rows_, kTileHeight, streamed(volume(40, rows_, width)),
        [&](Index first, Index count) {
          const auto part = block.block(first, done, count, width);
          if (single_) {
            copy_rows(part, &slab<float>(last)(first, offset), kSlabWidth);
          } else {
            copy_rows(part, &slab<double>(last)(first, offset), kSlabWidth);
          }
        },
        Schedule::blocked);
    cols_ += width;
    done += width;
  }
}

/// Calls multiply(part, row, height, col, cols, tile, next tile) on all of W, for a product with
/// `width` columns. Each thread has its own rows, which stay in its cache from pass to pass.
template <class T, class Multiply>
void ColumnStore::for_tiles(Index width, const Multiply& multiply) const {
  const Index parts = thread_count();
  const Index length = round_up(ceil_div(rows_, parts), 8);
  const auto run = [&](Index part, int) {
    const Index end = std::min(rows_, (part + 1) * length);
    for (Index col = 0; col < cols_; col += kSlabWidth) {
      for (Index row = part * length; row < end; row += kTileHeight) {
        const Index height = std::min(kTileHeight, end - row);
        const T* tile = &slab<T>(col / kSlabWidth)(row, 0);
        const Index next_height = std::min(kTileHeight, end - row - height);
        multiply(part, row, height, col, std::min(kSlabWidth, cols_ - col), tile,
                 std::span(tile + height * kSlabWidth, next_height * kSlabWidth));
      }
    }
  };
  parallel_for(parts, volume(2, cols_, rows_, width), run, Schedule::fixed);
}

template <class T>
Matrix ColumnStore::overlaps_as(const MatrixView& image) const {
  const Index width = round_up(image.cols(), simd::kColumnStep<T>);
  const MatrixOf<T> rounded = padded<T>(image, rows_, width);
  Matrix sums = Matrix::Zero(thread_count() * cols_, width);
  for_tiles<T>(width, [&](Index part, Index row, Index height, Index col, Index cols, const T* tile,
                          auto next) {
    simd::multiply_add<T>({tile, 1, kSlabWidth}, &rounded(row, 0), width, cols, height, width,
                          &sums(part * cols_ + col, 0), width, next);
  });
  for (Index first = cols_; first < sums.rows(); first += cols_)
    sums.topRows(cols_) += sums.middleRows(first, cols_);
  return sums.topLeftCorner(cols_, image.cols());
}

template <class T>
void ColumnStore::add_as(MatrixSlot block, const MatrixView& X) const {
  const Index width = round_up(X.cols(), simd::kColumnStep<T>);
  if (width != X.cols()) {
    Matrix wider = padded(block, rows_, width);
    add_as<T>(wider, padded(X, cols_, width));
    copy_rows(wider.leftCols(X.cols()), block.data(), block.outerStride());
    return;
  }
  const MatrixOf<T> rounded = X.cast<T>();
  for_tiles<T>(
      width, [&](Index, Index row, Index height, Index col, Index cols, const T* tile, auto next) {
        simd::multiply_add<T>({tile, kSlabWidth, 1}, &rounded(col, 0), width, height, cols, width,
                              &block(row, 0), block.outerStride(), next);
      });
}

Matrix ColumnStore::overlaps(const MatrixView& image) const {
  if (cols_ == 0 || image.cols() == 0) return Matrix::Zero(cols_, image.cols());
  return single_ ? overlaps_as<float>(image) : overlaps_as<double>(image);
}

void ColumnStore::add_to(MatrixSlot block, const MatrixView& X) const {
  if (X.size() > 0) single_ ? add_as<float>(block, X) : add_as<double>(block, X);
}

Matrix ColumnStore::combine(const MatrixView& X) const {
  const Index width = round_up(X.cols(), simd::kLanes<double>);
  const Matrix right = padded(X, X.rows(), width);
  Matrix result = Matrix::Zero(rows_, width);
  parallel_ranges(rows_, kTileHeight, volume(2, rows_, X.size()), [&](Index row, Index height) {
    Matrix widened(single_ ? height : 0, kSlabWidth);
    for (Index col = 0; col < cols_ && width > 0; col += kSlabWidth) {
      const Index depth = std::min(kSlabWidth, cols_ - col);
      if (single_) {
        widened.leftCols(depth) =
            slab<float>(col / kSlabWidth).block(row, 0, height, depth).cast<double>();
      }
      const double* tile = single_ ? widened.data() : &slab<double>(col / kSlabWidth)(row, 0);
      simd::multiply_add<double>({tile, kSlabWidth, 1}, right.data() + col * width, width, height,
                                 depth, width, result.data() + row * width, width);
    }
  });
  return result.leftCols(X.cols());
}

void ColumnStore::add_outer(const MatrixView& left, const MatrixView& right) {
  for (Index col = 0; col < cols_; col += kSlabWidth) {
    const Index width = std::min(kSlabWidth, cols_ - col);
    add_product(slab<double>(col / kSlabWidth).leftCols(width), left,
                right.middleRows(col, width).transpose());
  }
}

}  // namespace mtritc
