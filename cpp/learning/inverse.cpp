#include "learning/inverse.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc::learning {
namespace {

constexpr Index kPanel = 48;

/// T = L⁻¹, where C = L Lᵀ. Each panel of rows borders the part that is done:
/// with E = T C₁₂ and RᵀR = C₂₂ − EᵀE, the new rows are R⁻ᵀ [−EᵀT, I].
Matrix inverse_factor(const MatrixView& C) {
  Matrix T = Matrix::Zero(C.rows(), C.rows());
  for (Index done = 0; done < C.rows(); done += kPanel) {
    const Index size = std::min(kPanel, C.rows() - done);
    const double flops = volume(done, done, size);
    const Matrix border = C.block(0, done, done, size);
    Matrix E = Matrix::Zero(done, size);
    parallel_ranges(done, kPanel, flops, [&](Index first, Index count) {
      const Index depth = first + count;
      add_product(E.middleRows(first, count), T.block(first, 0, count, depth),
                  border.topRows(depth));
    });

    const auto R = cholesky(C.block(done, done, size, size) - inner(E, E));
    if (!R) throw std::invalid_argument("The covariance matrix is not positive definite.");
    const Matrix corner = solve_upper(*R, Matrix::Identity(size, size));
    T.block(done, done, size, size) = corner.transpose();

    const Matrix F = -product(E, corner);
    parallel_ranges(done, kPanel, flops, [&](Index first, Index count) {
      const Index depth = done - first;
      add_inner(T.block(done, first, size, count), F.bottomRows(depth),
                T.block(first, first, depth, count));
    });
  }
  return T;
}

}  // namespace

Inverse invert(const MatrixView& C) {
  const Index n = C.rows();
  const Matrix T = inverse_factor(C);
  Inverse result{Matrix::Zero(n, n), -2 * T.diagonal().array().log().sum()};

  // C⁻¹ = TᵀT, skipping the zeros of T and one triangle of the result.
  parallel_ranges(n, kPanel, volume(n, n, n) / 3, [&](Index first, Index count) {
    const Matrix panel = T.block(first, first, n - first, count);
    auto columns = result.matrix.block(0, first, first + count, count);
    add_inner(columns, T.bottomLeftCorner(n - first, first + count), panel);
    result.matrix.block(first, 0, count, first) = columns.topRows(first).transpose();
  });
  return result;
}

}  // namespace mtritc::learning
