#pragma once

#include "linalg/band_reduction.hpp"
#include "linalg/small.hpp"

namespace mtritc {

/// A = O T Oᵀ for a dense symmetric matrix, with T tridiagonal. It goes by way of a band, so that
/// the 4/3 size³ operations are threaded matrix products. Only the lower triangle is read.
class DenseReduction {
 public:
  explicit DenseReduction(Matrix A) : band_(to_band(A)) {}

  [[nodiscard]] const Tridiagonal& tridiagonal() const { return band_.tridiagonal(); }

  /// Oᵀ X.
  [[nodiscard]] Matrix rotate(Matrix X) const;

  /// O X.
  [[nodiscard]] Matrix rotate_back(const MatrixView& X) const;

 private:
  Band to_band(Matrix& A);

  std::vector<BlockReflector> panels_;  // each acts on the last V.rows() rows
  BandReduction band_;
};

}  // namespace mtritc
