#pragma once

#include "common/buffer.hpp"
#include "linalg/simd.hpp"

namespace mtritc {

/// Aᵀ B and Cᵀ B for tall matrices that arrive a block of rows at a time, where the whole of Aᵀ B
/// is known to be symmetric. Only its lower triangle is summed, from operands that are packed once.
/// The results have the same bits on any number of threads.
class LowerSum {
 public:
  /// A block is cut into runs of this many rows.
  static constexpr Index kRun = simd::kWide ? 192 : 288;

  /// A and B are set in tiles whose first column is a multiple of this.
  static constexpr Index kBand = 96;

  /// A and B have `columns` columns, and C has `extra`.
  LowerSum(Index columns, Index extra);

  /// The most rows that a block may have: a whole number of runs.
  [[nodiscard]] Index capacity() const { return capacity_; }

  /// Sets a tile of A and of B, in the run that starts at the block's row `first`. Threads may set
  /// different runs at once.
  void set_tiles(Index first, Index col, const MatrixView& A, const MatrixView& B);

  /// The same for that run's rows of C.
  void set_extra(Index first, const MatrixView& C);

  /// Adds the products of the block's first `height` rows.
  void add_block(Index height);

  /// Aᵀ B so far, with both triangles filled.
  [[nodiscard]] Matrix square() const;

  /// Bᵀ C so far.
  [[nodiscard]] Matrix extra() const;

 private:
  [[nodiscard]] Index offset(Index row, Index col) const;

  Index columns_;
  Index extra_;
  Index extra_start_;  // C's columns follow A's, from the next whole panel
  Index left_width_;   // of both, in whole panels
  Index right_width_;
  Index capacity_;
  Vector sum_;  // in the order in which `add_block` visits it
  Buffer<double> left_;
  Buffer<double> right_;
};

}  // namespace mtritc
