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

  /// block −= W Wᵀ image, in W's precision: enough for a correction that is itself small.
  /// Returns ‖Wᵀ image‖².
  double project_out(MatrixSlot block, const MatrixView& image) const;

  /// W X, summed in float64.
  [[nodiscard]] Matrix combine(const MatrixView& X) const;

 private:
  template <class T>
  Eigen::Map<MatrixOf<T>> slab(Index number) const;
  template <class T>
  double project_out_as(MatrixSlot block, const MatrixView& image) const;

  Index rows_;
  Index width_;
  Index slab_width_;
  Index cols_ = 0;
  bool single_;
  std::vector<Buffer<std::byte>> slabs_;  // each is rows × slab_width, row-major
};

}  // namespace mtritc
