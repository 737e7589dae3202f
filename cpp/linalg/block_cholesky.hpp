#pragma once

#include <functional>
#include <span>
#include <variant>

#include "common/buffer.hpp"
#include "linalg/precision.hpp"
#include "linalg/sparse_inverse.hpp"

namespace mtritc {

/// The first rows of the Cholesky factor of a large positive definite A, whose diagonal is about 1:
/// A = Rᵀ R + S, where the Schur complement S is zero on the pivots. With every row, it is whole.
///
/// R grows by panels of kSide rows, each held as square tiles in a precision of its own. Those are
/// how the microkernel reads both its operands, so nothing is ever packed.
class BlockCholesky {
 public:
  static constexpr Index kSide = 96;

  /// Writes the row-major tile (row, col ≥ row) of A, zero past A's edges. Threads call it at once.
  using Tiles = std::function<void(Index row, Index col, double* out)>;

  /// With no rows yet.
  explicit BlockCholesky(Index size);

  /// What the rows [from, to) of R take, for a matrix of this size.
  static double bytes(Index size, Index from, Index to, Precision precision);

  [[nodiscard]] Index rank() const { return std::min(size_, std::ssize(panels_) * kSide); }

  /// The diagonal of Rᵀ R past the pivots: what they explain of A's.
  [[nodiscard]] auto explained() const { return explained_.segment(rank(), size_ - rank()); }

  /// Follows A through exchanges of its rows, none of which is a pivot yet, in this order.
  void exchange(std::span<const std::pair<Index, Index>> pairs);

  /// Takes the next rows as pivots, in whole panels, up to `rank`. Returns false if A is not
  /// positive definite in this precision, and is then of no further use.
  bool extend(const Tiles& A, Index rank, Precision precision);

  /// Turns A's `triangles` on some neighbourhoods into those of S. Their rows count from the first
  /// that is not a pivot.
  void subtract_from(const Neighborhoods& near, Vector& triangles) const;

  /// A⁻¹ B with `rest` for S⁻¹, for columns whose entries are about 1.
  [[nodiscard]] Matrix solve(const MatrixView& B, const SparseInverse& rest) const;

  /// Products with F, the first `rank` rows of R, which are whole panels: F X, Fᵀ Z, and the lower
  /// triangle of F diag(scales)² Fᵀ.
  [[nodiscard]] Matrix times(Index rank, const MatrixView& X) const;
  [[nodiscard]] Matrix transposed_times(const MatrixView& Z) const;
  [[nodiscard]] Matrix outer_square(Index rank, const Vector& scales) const;

 private:
  struct Panel {
    std::variant<float*, double*> tiles;  // those right of the diagonal, in one run
    Matrix diagonal;                      // upper triangular
    Matrix inverse;                       // of that
  };

  void negated_remainder(const Tiles& A, Index row, Index col, double* out) const;
  bool factor_diagonal(const Tiles& A, Index row);
  void factor_tile(const Tiles& A, Index row, Index col);

  void subtract_transposed_panel(Index row, const double* in, Matrix& X) const;
  class Rounded;
  void subtract_panel(Index row, Rounded& X, double* out) const;
  template <class T>
  [[nodiscard]] Matrix outer_square_as(Index rank, const Vector& scales) const;

  Index size_;
  Index across_;  // how many tiles wide A is
  Vector explained_;
  std::vector<Panel> panels_;
  std::vector<Buffer<std::byte>> memory_;
};

}  // namespace mtritc
