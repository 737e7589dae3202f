#pragma once

#include <utility>

#include "kernels/points.hpp"

namespace mtritc {

/// A kernel and its centres: the source of every kernel value in the library.
/// All its methods may be called from several threads at once.
class Gram {
 public:
  /// Some rows, packed once for each distinct Space of the kernel.
  struct Rows {
    std::vector<Points> spaces;
    [[nodiscard]] Index size() const { return spaces.front().size(); }
    [[nodiscard]] Rows subset(std::span<const Index> rows) const;
  };

  /// Copies the centres. Throws std::invalid_argument if the kernel does not fit their shape.
  Gram(Kernel kernel, const MatrixView& centers);

  /// The same kernel on some of the centres.
  [[nodiscard]] Gram subset(std::span<const Index> centers) const;

  [[nodiscard]] Index size() const { return centers_.size(); }
  [[nodiscard]] Index panels() const { return ceil_div(size(), kTile); }
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const Rows& centers() const { return centers_; }
  [[nodiscard]] Rows pack(const MatrixView& X) const;

  /// Its matrix is positive semi-definite by construction: it has no sigmoid, and no user's values.
  [[nodiscard]] bool surely_definite() const;

  /// Roughly how many operations one kernel value takes.
  [[nodiscard]] double entry_flops() const;

  /// Writes k(row, centre) for `count` ≤ kTile rows from `first`, a multiple of 4, and the centres
  /// of one panel. `out` has a row stride of kTile and room for round_up(count, 4) rows. Columns
  /// past the last centre are zero.
  void tile(const Rows& rows, Index first, Index count, Index panel, double* out) const;

  /// The same for the metric under one factor, counted through the terms. Columns past the last
  /// centre are finite.
  void metric_tile(Index factor, const Rows& rows, Index first, Index count, Index panel,
                   double* out) const;

  /// One whole kTile × kTile square of the centres' own matrix, zero past its edges.
  void square(Index row_panel, Index panel, double* out) const;

  /// k(c, c) for each centre.
  [[nodiscard]] Vector diagonal() const;

 private:
  Gram() = default;
  [[nodiscard]] Rows pack(const MatrixView& X, Index Table::* table_extent) const;

  Kernel kernel_;
  std::vector<Space> spaces_;
  Indices space_of_factor_;  // in the order of the terms and their factors
  Vector origin_;
  Rows centers_;
};

/// The (row panel, column panel) of each tile on and below the diagonal, in an order that keeps
/// the vectors they act on in the cache.
std::vector<std::pair<Index, Index>> lower_tiles(Index panels);

}  // namespace mtritc
