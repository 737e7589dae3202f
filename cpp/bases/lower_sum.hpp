#pragma once

#include "common/buffer.hpp"

namespace mtritc {

/// Aᵀ B for two tall matrices that arrive a block of rows at a time, where the whole product is
/// known to be symmetric. Only its lower triangle is summed, from operands that are packed once.
/// The result has the same bits on any number of threads.
class LowerSum {
 public:
  explicit LowerSum(Index columns);

  /// The most rows that a block may have.
  [[nodiscard]] Index capacity() const { return capacity_; }

  /// Sets the block's rows from `first` on. Threads may set different rows at once.
  void set_rows(Index first, const MatrixView& A, const MatrixView& B);

  /// Adds the product of the block's first `height` rows.
  void add_block(Index height);

  /// The sum so far, with both triangles filled.
  [[nodiscard]] Matrix result() const;

 private:
  Index columns_;
  Index capacity_;
  Matrix sum_;  // padded to whole panels
  Buffer<double> left_;
  Buffer<double> right_;
};

}  // namespace mtritc
