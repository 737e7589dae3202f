#pragma once

#include "common/buffer.hpp"
#include "linalg/precision.hpp"

namespace mtritc {

/// A tall matrix W that grows by blocks of columns. Every step of an iterative solver reads all of
/// its basis a few times, so it is laid out to be streamed, and is never moved.
class ColumnStore {
 public:
  explicit ColumnStore(Index rows, Precision precision = Precision::float64)
      : rows_(rows), single_(precision == Precision::float32) {}

  [[nodiscard]] Index cols() const { return cols_; }
  void append(const MatrixView& block);

  /// Wᵀ image in W's precision.
  [[nodiscard]] Matrix overlaps(const MatrixView& image) const;

  /// block += W X in W's precision. In float32, that is enough for a correction that is small.
  void add_to(MatrixSlot block, const MatrixView& X) const;

  /// W X, summed in float64.
  [[nodiscard]] Matrix combine(const MatrixView& X) const;

  /// W += left · rightᵀ, for a W in float64.
  void add_outer(const MatrixView& left, const MatrixView& right);

 private:
  template <class T>
  Eigen::Map<MatrixOf<T>> slab(Index number) const;
  template <class T, class Multiply>
  void for_tiles(Index width, const Multiply& multiply) const;
  template <class T>
  [[nodiscard]] Matrix overlaps_as(const MatrixView& image) const;
  template <class T>
  void add_as(MatrixSlot block, const MatrixView& X) const;

  Index rows_;
  Index cols_ = 0;
  bool single_;
  std::vector<Buffer<std::byte>> slabs_;  // each has all the rows of some columns, row-major
};

}  // namespace mtritc
