#pragma once

#include <functional>

#include "common/buffer.hpp"
#include "kernels/points.hpp"

namespace mtritc::gp {

constexpr Index kTileSize = kTile * kTile;

/// The rows of a matrix of this size that lie in a panel.
constexpr Index panel_rows(Index size, Index panel) {
  return std::min(kTile, size - panel * kTile);
}

/// Room that only ever grows, so that a loop of likelihoods touches no new pages.
class Scratch {
 public:
  double* reserve(Index count) {
    if (count > capacity_) buffer_ = Buffer<double>(capacity_ = count);
    return data();
  }
  [[nodiscard]] double* data() const { return buffer_.data(); }

 private:
  Buffer<double> buffer_;
  Index capacity_ = 0;
};

/// The Cholesky factor of a covariance matrix, C = L Lᵀ, held as the tiles of Lᵀ. Its results have
/// the same bits on any number of threads. It works in place and pads to kStep rows, so on small
/// matrices it is far quicker than BlockCholesky, whose whole tiles are what allow float32.
///
/// A strip is `extent()` rows of kTile numbers: up to kTile right-hand sides, side by side.
class Factorization {
 public:
  /// Writes a whole tile of C, on or above the diagonal, with zeros past its edges.
  using Tiles = std::function<void(Index row_panel, Index panel, double* out)>;

  /// Factors tiles + diag(noise). Returns false if that is not positive definite.
  [[nodiscard]] bool compute(const Tiles& tiles, const Vector& noise);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index panels() const { return ceil_div(size_, kTile); }
  [[nodiscard]] Index extent() const { return round_up(size_, kStep); }
  [[nodiscard]] double log_determinant() const;

  /// Overwrites `cols` columns of a strip B with −L⁻¹B, where B is zero above the row `first`.
  /// Rows from `last` on are not needed, and may be left as they are.
  void solve_strip(double* strip, Index cols, Index first, Index last) const;

  /// The same for one column b of `panels() · kTile` numbers, which uses every lane.
  void solve_vector(double* b) const;

  /// L⁻¹B and L⁻ᵀB.
  [[nodiscard]] Matrix solve_lower(const MatrixView& B) const;
  [[nodiscard]] Matrix solve_upper(const MatrixView& B) const;

  /// L's diagonal block on the rows [first, last), and the inverse of that block.
  [[nodiscard]] Matrix diagonal_block(Index first, Index last) const;
  [[nodiscard]] Matrix inverse_block(Index first, Index last) const;

  /// Computes L⁻¹, after which the two methods below may be called.
  void invert();

  /// The diagonal of C⁻¹.
  [[nodiscard]] Vector inverse_diagonal() const;

  /// Adds a tile of C⁻¹, with row_panel ≥ panel. Entries above the diagonal may be left out.
  void add_inverse_tile(Index row_panel, Index panel, double* out) const;

 private:
  static constexpr Index kStep = 8;   // rows that are solved by substitution, between products
  static constexpr Index kBand = 24;  // triangles are skipped in bands of this width

  /// The tiles of a column lie one after the other, so together they are the top of a strip.
  [[nodiscard]] double* tile(Index row_panel, Index panel) const {
    return upper_.data() + (panel * (panel + 1) / 2 + row_panel) * kTileSize;
  }
  [[nodiscard]] double* inverse_strip(Index panel) const {
    return inverse_.data() + panel * extent() * kTile;
  }
  void add_earlier_panels(Index panel, Index row, Index rows, double* strip, Index cols,
                          Index first) const;
  void substitute(Index panel, double* strip, Index cols, Index first) const;
  void solve_identity(double* strip, Index first, Index count, Index last) const;
  [[nodiscard]] bool factor_diagonal(Index panel);

  Index size_ = 0;
  Scratch upper_;
  Scratch inverse_;
  Vector reciprocals_;  // −1 / Lᵢᵢ
};

}  // namespace mtritc::gp
