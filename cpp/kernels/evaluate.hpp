#pragma once

#include <functional>

#include "kernels/gram.hpp"

namespace mtritc {

/// Writes K(centres, centres), computing one triangle.
void kernel_matrix(const Gram& gram, MatrixSlot out);

/// Writes K(X, centres).
void kernel_matrix(const Gram& gram, const MatrixView& X, MatrixSlot out);

/// K(centres, centres[columns]).
Matrix kernel_columns(const Gram& gram, std::span<const Index> columns);

/// `count` row numbers, spread evenly over `rows`.
Indices spread_rows(Index rows, Index count);

/// The function x ↦ Σᵢ k(x, centreᵢ) coefᵢ, through which every kernel model predicts.
class Expansion {
 public:
  /// Borrows `gram`, and copies `coef` (centres × outputs).
  Expansion(const Gram& gram, const MatrixView& coef);

  /// K(X, centres) · coef, a tile at a time. A row's bits do not depend on the other rows.
  [[nodiscard]] Matrix operator()(const MatrixView& X) const;

  /// The same at some of the centres.
  [[nodiscard]] Matrix at_centers(std::span<const Index> centers) const;

 private:
  using Packer = std::function<Gram::Rows(Index first, Index count)>;
  [[nodiscard]] Matrix at_rows(Index rows, const Packer& pack) const;

  const Gram& gram_;
  Index outputs_;
  Matrix coef_;  // padded to whole tiles and whole vectors
};

}  // namespace mtritc
