#pragma once

#include <map>

#include "linalg/block_cholesky.hpp"

namespace mtritc {

/// Solves with Rᵀ R + shift · D, for the first rows R of a BlockCholesky, a diagonal D and any
/// shift, by Woodbury's identity. A shift is rounded to a power of kSpacing, and each of those
/// costs one small factor. A large shift drowns R's last rows, so it leaves them out.
class Woodbury {
 public:
  static constexpr double kSpacing = 3;

  /// Borrows `factor`, whose rows must stay in their order. `rank` is whole panels.
  Woodbury(const BlockCholesky& factor, Index rank, const Vector& D);

  /// Column j is solved at shifts[j], up to a positive factor. B's entries are about 1.
  [[nodiscard]] Matrix solve(const MatrixView& B, const Vector& shifts);

 private:
  /// shift · I + R D⁻¹ Rᵀ, on the rows that the shift does not drown.
  struct Capacitance {
    Vector scales;  // to a unit diagonal
    BlockCholesky factor;
  };
  const Capacitance& capacitance(Index power);

  const BlockCholesky& factor_;
  Vector reciprocals_;  // of D, over the largest
  double unit_;         // D's least entry
  Matrix square_;       // R diag(reciprocals) Rᵀ
  std::map<Index, Capacitance> capacitances_;
};

}  // namespace mtritc
