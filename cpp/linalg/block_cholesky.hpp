#pragma once

#include <functional>
#include <optional>

#include "common/buffer.hpp"

namespace mtritc {

/// A = Lᵀ L for a large positive definite matrix, with L held in precision T as one triangle of
/// square tiles. The factor and its solves are threaded, with the same bits on any number of
/// threads.
///
/// Each column of tiles is one run of memory, which is how the microkernel reads both its operands,
/// so nothing is ever packed. A tile of A is asked for once, just before it becomes a tile of L.
template <class T>
class BlockCholesky {
 public:
  static constexpr Index kSide = 96;

  /// Writes the row-major tile (row, col ≤ row) of A, zero past A's edges. Threads call it at once.
  using Tiles = std::function<void(Index row, Index col, double* out)>;

  /// Nothing if A is not positive definite in this precision. A's diagonal must be about 1.
  static std::optional<BlockCholesky> factor(Index size, const Tiles& A);

  /// A⁻¹ B, for columns whose entries are about 1.
  [[nodiscard]] Matrix solve(const MatrixView& B) const;

 private:
  explicit BlockCholesky(Index size);

  [[nodiscard]] T* tile(Index row, Index col) const;
  void negated_remainder(const Tiles& A, Index row, Index col, double* out) const;
  bool factor_diagonal(const Tiles& A, Index row);
  void factor_tile(const Tiles& A, Index row, Index col);

  Index size_;
  Index panels_;
  Buffer<T> below_;               // the tiles below the diagonal, a column of them at a time
  std::vector<Matrix> inverses_;  // of the tiles on the diagonal, which are upper triangular
};

}  // namespace mtritc
