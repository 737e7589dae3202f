// shift · (Rᵀ R + shift · D)⁻¹ = D⁻¹ − D⁻¹ Rᵀ (shift · I + R D⁻¹ Rᵀ)⁻¹ R D⁻¹
#include "linalg/woodbury.hpp"

#include <cmath>

#include "linalg/products.hpp"
#include "linalg/tiles.hpp"

namespace mtritc {
namespace {

// A row of R is left out if its squared norm is below this share of the shift.
constexpr double kDrowned = 0.3;

}  // namespace

Woodbury::Woodbury(const BlockCholesky& factor, Index rank, const Vector& D)
    : factor_(factor),
      reciprocals_(D.minCoeff() * D.cwiseInverse()),
      unit_(D.minCoeff()),
      square_(factor.outer_square(rank, reciprocals_.cwiseSqrt())) {}

const Woodbury::Capacitance& Woodbury::capacitance(Index power) {
  if (const auto found = capacitances_.find(power); found != capacitances_.end())
    return found->second;
  const double shift = unit_ * std::pow(kSpacing, power);
  Index rank = square_.rows();
  const auto last_panel = [&] { return square_.diagonal().segment<kSide>(rank - kSide); };
  while (rank > kSide && last_panel().maxCoeff() < kDrowned * shift) rank -= kSide;
  Capacitance made{(square_.diagonal().head(rank).array() + shift).rsqrt(), BlockCholesky(rank)};
  const auto scaled_tile = [&](Index row, Index col, double* out) {
    const auto scales = [&](Index panel) {
      return made.scales.segment(panel * kSide, kSide).asDiagonal();
    };
    Eigen::Map<Matrix> tile(out, kSide, kSide);
    tile = scales(row) * square_.block(col * kSide, row * kSide, kSide, kSide).transpose() *
           scales(col);
    if (row == col) tile.diagonal().setOnes();
  };
  // If rounding has made it indefinite, a larger shift must do.
  if (!made.factor.extend(scaled_tile, rank, Precision::float64)) {
    require(std::isfinite(shift),
            "The kernel's values are too large to work with. Scale the data.");
    return capacitance(power + 1);
  }
  return capacitances_.emplace(power, std::move(made)).first->second;
}

Matrix Woodbury::solve(const MatrixView& B, const Vector& shifts) {
  std::map<Index, Indices> columns_at;
  for (Index j = 0; j < B.cols(); ++j) {
    columns_at[std::lround(std::log(shifts[j]) / std::log(kSpacing))].push_back(j);
  }
  Matrix Z = factor_.times(square_.rows(), reciprocals_.asDiagonal() * B);
  for (const auto& [power, columns] : columns_at) {
    const auto& [scales, small] = capacitance(power);
    const Matrix right = scales.asDiagonal() * Z.topRows(scales.size())(Eigen::all, columns);
    Z(Eigen::all, columns) =
        padded(scales.asDiagonal() * small.solve(right, {}), Z.rows(), right.cols());
  }
  return reciprocals_.asDiagonal() * (B - factor_.transposed_times(Z));
}

}  // namespace mtritc
