#pragma once

#include "common/buffer.hpp"
#include "linalg/band.hpp"
#include "linalg/tridiagonal.hpp"

namespace mtritc {

/// A = O T Oᵀ for a band matrix, with T tridiagonal, in O(size² · width).
/// O is kept as a sequence of short Householder reflectors, and never formed.
class BandReduction {
 public:
  explicit BandReduction(const Band& A);

  [[nodiscard]] const Tridiagonal& tridiagonal() const { return tridiagonal_; }

  /// Oᵀ X.
  [[nodiscard]] Matrix rotate(const MatrixView& X) const { return reflect(X, true); }

  /// O X.
  [[nodiscard]] Matrix rotate_back(const MatrixView& X) const { return reflect(X, false); }

 private:
  template <int Width>
  void chase_bulges(const Band& A);
  template <int Columns>
  void reflect_panel(MatrixSlot X, bool forward) const;
  [[nodiscard]] Matrix reflect(const MatrixView& X, bool forward) const;

  Index width_;
  Indices starts_;             // the first row that each reflector acts on
  Buffer<double> reflectors_;  // each is I − v vᵀ, with `width_` entries in v
  Tridiagonal tridiagonal_;
};

}  // namespace mtritc
