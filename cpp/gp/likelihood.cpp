#include "gp/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"

namespace mtritc::gp {
namespace {

// A thread keeps the room for a block of up to this many rows, which is 12 MB.
constexpr Index kKeptRows = 1024;

}  // namespace

Evidence evidence(const Kernel& kernel, const Ties& ties, const MatrixView& Z, const Vector& noise,
                  const MatrixView& Y, double nu, bool by_features) {
  const Index n = Z.rows();
  const auto targets = static_cast<double>(Y.cols());
  thread_local Factorization kept;
  Factorization fresh;
  Factorization& factor = n <= kKeptRows ? kept : fresh;
  const Gram gram(kernel, Z);
  const auto tiles = [&](Index row, Index col, double* out) { gram.square(row, col, out); };
  Evidence result;
  if (!factor.compute(tiles, noise.array() + kNoiseFloor * gram.diagonal().sum())) return result;

  const Matrix whitened = factor.solve_lower(Y);
  const Eigen::ArrayXd squares = whitened.colwise().squaredNorm();  // yᵀC⁻¹y
  Eigen::ArrayXd scales = Eigen::ArrayXd::Ones(Y.cols());
  double misfit = squares.sum() + targets * static_cast<double>(n) * std::log(2 * std::numbers::pi);
  if (std::isfinite(nu)) {
    const double degrees = static_cast<double>(n) + nu;
    scales = (squares + nu) / degrees;
    misfit = degrees * scales.log().sum();
  }
  result.value = (targets * factor.log_determinant() + misfit) / 2;

  // ∂value/∂C = ½ (Q C⁻¹ − A Aᵀ), where A = C⁻¹Y, each column over the root of its scale.
  const Matrix A = factor.solve_upper(whitened) * (targets * scales).rsqrt().matrix().asDiagonal();
  const Matrix minus_At = -padded(A.transpose(), A.cols(), factor.panels() * kTile);
  factor.invert();
  const Vector diagonal = targets / 2 * (factor.inverse_diagonal() - A.rowwise().squaredNorm());
  const double by_floor = kNoiseFloor * diagonal.sum();
  const auto weights = [&](Index row, Index col, double* out) {
    std::fill_n(out, kTileSize, 0.0);
    factor.add_inverse_tile(row, col, out);
    const Index rows = panel_rows(n, row);
    simd::multiply_add<double>({&A(row * kTile, 0), A.cols(), 1}, &minus_At(0, col * kTile),
                               minus_At.cols(), rows, A.cols(), kTile, out, kTile);
    Eigen::Map<Vector>(out, rows * kTile) *= targets / 2;
    for (Index i = 0; i < rows && row == col; ++i) out[i * kTile + i] += by_floor;
  };
  result.kernel = kernel_gradient(gram, ties, Z, weights, by_features);
  result.noise = diagonal.cwiseProduct(noise);
  return result;
}

}  // namespace mtritc::gp
