#pragma once

#include <variant>

#include "linalg/block_cholesky.hpp"
#include "operators/kernel_operator.hpp"

namespace mtritc {

/// R ↦ (K + diag(ridges))⁻¹ R by a Cholesky factor, with as much rounding as a preconditioner
/// bears.
class Preconditioner {
 public:
  /// Nothing if the matrix is not positive definite in that precision. `diagonal` is K's own.
  static std::optional<Preconditioner> factor(const KernelOperator& K, const Vector& diagonal,
                                              const Vector& ridges, Precision precision);

  /// The columns of the result are right up to a positive factor each.
  [[nodiscard]] Matrix directions(const MatrixView& R) const;

  [[nodiscard]] const Vector& ridges() const { return ridges_; }

 private:
  using Factor = std::variant<BlockCholesky<float>, BlockCholesky<double>>;
  Preconditioner(Factor factor, Vector scales, Vector ridges)
      : factor_(std::move(factor)), scales_(std::move(scales)), ridges_(std::move(ridges)) {}

  Factor factor_;  // of the matrix that is scaled to a unit diagonal
  Vector scales_;
  Vector ridges_;
};

}  // namespace mtritc
