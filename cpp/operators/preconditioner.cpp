#include "operators/preconditioner.hpp"

#include "linalg/products.hpp"

namespace mtritc {

static_assert(BlockCholesky<float>::kSide == kTile);

std::optional<Preconditioner> Preconditioner::factor(const KernelOperator& K,
                                                     const Vector& diagonal, const Vector& ridges,
                                                     Precision precision) {
  Vector scales = Vector::Zero(round_up(K.size(), kTile));
  scales.head(K.size()) = (diagonal + ridges).cwiseSqrt().cwiseInverse();
  const auto scaled_tile = [&](Index row, Index col, double* out) {
    K.tile(row, col, out);
    const double* right = scales.data() + col * kTile;
    for (Index i = 0; i < kTile; ++i) {
      const double left = scales[row * kTile + i];
#pragma omp simd
      for (Index j = 0; j < kTile; ++j) out[i * kTile + j] *= left * right[j];
      if (row == col && left > 0) out[i * kTile + i] = 1;
    }
  };
  const auto made = [&](auto factor) -> std::optional<Preconditioner> {
    if (!factor) return std::nullopt;
    return Preconditioner(std::move(*factor), scales.head(K.size()), ridges);
  };
  if (precision == Precision::float32) {
    return made(BlockCholesky<float>::factor(K.size(), scaled_tile));
  }
  return made(BlockCholesky<double>::factor(K.size(), scaled_tile));
}

Matrix Preconditioner::directions(const MatrixView& R) const {
  const Matrix right = unit_columns(scales_.asDiagonal() * R);
  return scales_.asDiagonal() *
         std::visit([&](const auto& factor) { return factor.solve(right); }, factor_);
}

}  // namespace mtritc
