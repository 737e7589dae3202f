#pragma once

#include "bases/column_store.hpp"
#include "linalg/band.hpp"
#include "operators/kernel_operator.hpp"
#include "operators/loss_operator.hpp"

namespace mtritc {

/// Block Lanczos for the systems (M K + ridge · I) B = diag(weights) Y, for every ridge at once.
///
/// It builds V = M W with WᵀMW = I, a block at a time, so that T = VᵀKV is a band matrix. Then
/// B = V X where (T + ridge · I) X = G. This is the Krylov space of M K started at Y. Orthogonality
/// is in M's inner product because K's breaks down when K is singular, or rounded to float32.
class Lanczos {
 public:
  /// Borrows K and M. `tolerance` is for the one solve with M.
  Lanczos(const KernelOperator& K, const LossOperator& M, const MatrixView& Y, double tolerance,
          std::uint64_t seed);

  /// Y is padded with random columns to this width.
  static Index block_width(Index targets) { return round_up(targets, 8); }

  /// Adds one block, with one product K V.
  void step();

  [[nodiscard]] Index size() const { return T_.size(); }
  [[nodiscard]] Index width() const { return width_; }

  /// The basis spans everything, and cannot grow.
  [[nodiscard]] bool complete() const { return size() == rows_; }

  [[nodiscard]] const Band& T() const { return T_; }
  [[nodiscard]] Matrix G() const;

  /// The residual of B = V X, in coordinates that are orthonormal in the inner product of M⁻¹.
  [[nodiscard]] Matrix residual(const MatrixView& X) const;

  /// Wᵀ R: a right-hand side in the basis, as G is for the targets.
  [[nodiscard]] Matrix project(const MatrixView& R) const { return W_.overlaps(R); }

  /// V X.
  [[nodiscard]] Matrix combine(const MatrixView& X) const;

 private:
  [[nodiscard]] Matrix times_m(const Matrix& W) const;

  Matrix orthonormalize(Matrix W, double scale);

  const KernelOperator& K_;
  const LossOperator& M_;
  Index width_;
  Index rows_;  // N, rounded up to whole blocks by rows on which K is zero
  Random random_;

  ColumnStore W_;
  Matrix previous_w_, next_w_, next_v_;
  Band T_;
  Matrix coupling_;  // the block of T that would come next below the diagonal
  Matrix start_;     // the first block of G; the rest is zero
};

}  // namespace mtritc
