#pragma once

#include "operators/kernel_operator.hpp"

namespace mtritc {

/// A tall matrix W that grows by blocks of columns, held in the kernel operator's precision.
/// Keeping a Lanczos basis orthogonal reads all of it twice a step, so it is laid out to be
/// streamed.
class ColumnStore {
 public:
  /// `width`, the number of columns in a block, is a multiple of 8.
  ColumnStore(Index rows, Index width, Precision precision);

  [[nodiscard]] Index cols() const { return cols_; }
  void append(const MatrixView& block);

  /// Wᵀ image in W's precision.
  [[nodiscard]] Matrix overlaps(const MatrixView& image) const;

  /// block −= W Wᵀ image, in W's precision: enough for a correction that is itself small.
  /// Returns ‖Wᵀ image‖².
  double project_out(MatrixSlot block, const MatrixView& image) const;

  /// W X, summed in float64.
  [[nodiscard]] Matrix combine(const MatrixView& X) const;

 private:
  template <class T>
  Eigen::Map<MatrixOf<T>> slab(Index number) const;
  template <class T, class Multiply>
  void for_tiles(const Multiply& multiply) const;
  template <class T>
  [[nodiscard]] Matrix overlaps_as(const MatrixView& image) const;
  template <class T>
  void subtract_as(MatrixSlot block, const Matrix& X) const;

  Index rows_;
  Index width_;
  Index slab_width_;
  Index cols_ = 0;
  bool single_;
  std::vector<Buffer<std::byte>> slabs_;  // each is rows × slab_width, row-major
};

}  // namespace mtritc
