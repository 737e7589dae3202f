#pragma once

#include "common/buffer.hpp"
#include "kernels/gram.hpp"
#include "linalg/precision.hpp"

namespace mtritc {

/// V ↦ K V for the centres' own kernel matrix. It stores as many tiles of one triangle as fit in
/// `bytes`, and computes the others again in every product. Values are always computed in float64;
/// `precision` is what they are rounded to, and multiplied in, within one tile.
///
/// A smooth kernel's matrix is mostly a thin product L Lᵀ. That part is kept in float64, and only
/// K − L Lᵀ is rounded to float32, which makes the rounding several times smaller.
class KernelOperator {
 public:
  /// Borrows `gram`.
  KernelOperator(const Gram& gram, Precision precision, double bytes);

  [[nodiscard]] Index size() const { return gram_.size(); }
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] Matrix apply(const MatrixView& V) const;

  /// K(i, j) as `apply` sees it. All of K must be stored.
  [[nodiscard]] double entry(Index i, Index j) const;

  /// The Frobenius norm of what is rounded, over that of K.
  [[nodiscard]] double rounded_share() const { return rounded_share_; }

 private:
  void split(const Matrix& L);
  void subtract_thin_tile(Index row, Index col, double* out) const;
  template <class T>
  void compute_tile(Index index, T* out) const;
  template <class T>
  void store(Buffer<T>& storage, double bytes);
  template <class T>
  [[nodiscard]] Matrix multiply(const Buffer<T>& storage, const MatrixView& V) const;

  const Gram& gram_;
  Precision precision_;
  std::vector<std::pair<Index, Index>> tiles_;
  IndexMatrix places_;  // of each tile in `tiles_`
  Index stored_ = 0;
  Matrix thin_;        // L, padded to whole tiles. It may have no columns.
  Matrix transposed_;  // Lᵀ, a tile's columns at a time
  double rounded_share_ = 1;
  Buffer<float> singles_;
  Buffer<double> doubles_;
};

}  // namespace mtritc
