#pragma once

#include "common/random.hpp"
#include "gp/objective.hpp"

namespace mtritc::gp {

/// Draws blocks from a pool of rows. Near rows are as dense as the whole pool, so they show the
/// fine detail that a random block would take for noise. Random rows show the trend.
class BlockSampler {
 public:
  /// Borrows the pool.
  BlockSampler(const Block& pool, Index near_rows, Index random_rows, std::uint64_t seed);

  /// Whether `place` must be called before `draw`.
  [[nodiscard]] bool takes_neighbors() const { return near_rows_ > 0; }

  /// Gives each row of the pool its coordinates.
  void place(const Matrix& coordinates) { by_feature_ = coordinates.transpose(); }

  /// A block whose likelihood stands in for the whole pool's.
  [[nodiscard]] Block draw();

 private:
  void move_neighbors_first();

  const Block& pool_;
  Index rows_;
  Index near_rows_;
  Random random_;
  Indices order_;  // positions in the pool
  Matrix by_feature_;
};

}  // namespace mtritc::gp
