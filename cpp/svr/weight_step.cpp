#include "svr/weight_step.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/parallel.hpp"
#include "linalg/pivoted_cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"
#include "svr/block_solver.hpp"
#include "svr/kernel_bank.hpp"

namespace mtritc::svr {
namespace {

// Free rows in a target's Hessian: fewer misjudge it, and more cost more than the step saves.
constexpr double kLeastHessianRows = 500;
constexpr double kMostHessianRows = 8000;
constexpr double kHessianEntryBytes = sizeof(float) + sizeof(double);  // the block, and its factor
constexpr double kSimplexReduction = 1e-4;  // of the first violation, which is float32's limit

// Once the targets so far have cost this much, they stand for the rest.
constexpr double kHessianFlops = 2e10;

/// At most `count` of the rows, evenly spread.
Indices thinned(Indices rows, Index count) {
  const Index size = std::ssize(rows);
  if (size <= count) return rows;
  for (Index k = 0; k < count; ++k) rows[k] = rows[k * size / count];
  rows.resize(count);
  return rows;
}

/// Z with ZᵀZ = Aᵀ P A, for one target.
Matrix hessian_root(const KernelSource& K, const Indices& free, const std::vector<Matrix>& products,
                    const Indices& kernels, Index target) {
  Indices all(free.size());
  std::iota(all.begin(), all.end(), 0);
  const PivotedCholesky factor = pivoted_cholesky(K.block(free).curvature(all));
  Matrix A(factor.rank(), kernels.size());
  for (Index m = 0; m < A.cols(); ++m) {
    const auto fitted = products[kernels[m]].row(target);
    for (Index k = 0; k < A.rows(); ++k)
      A(k, m) = fitted[free[factor.order[k]]] - fitted[free.back()];
  }
  return solve_upper_transposed(factor.R.leftCols(factor.rank()), std::move(A));
}

}  // namespace

Matrix weight_hessian(const KernelSource& K, std::span<const Dual> duals,
                      const std::vector<Matrix>& products, const Indices& kernels, Index turn,
                      double bytes) {
  const auto most_rows = static_cast<Index>(
      std::clamp(std::sqrt(bytes / kHessianEntryBytes), kLeastHessianRows, kMostHessianRows));
  std::vector<std::pair<Index, Indices>> sample;
  double flops = 0;
  double sampled = 0;
  double total = 0;
  for (Index k = 0; k < std::ssize(duals); ++k) {
    const Index target = (turn + k) % std::ssize(duals);
    Indices free = thinned(duals[target].free_rows(), most_rows);
    if (free.size() < 2) continue;
    total += volume(free.size());
    if (flops > kHessianFlops) continue;
    sampled = total;
    flops += volume(free.size(), free.size(), free.size()) / 3;
    sample.emplace_back(target, std::move(free));
  }

  std::vector<Matrix> roots(sample.size());
  parallel_for(std::ssize(sample), K.size() <= kFewRows ? flops : 0, [&](Index k, int) {
    roots[k] = hessian_root(K, sample[k].second, products, kernels, sample[k].first);
  });
  Matrix H = Matrix::Zero(std::ssize(kernels), std::ssize(kernels));
  for (const Matrix& Z : roots) add_inner(H, Z, Z);
  return sample.empty() ? H : Matrix(total / sampled * H);
}

Vector minimize_on_simplex(const Matrix& H, const Vector& gradient, const Vector& d) {
  // This is a dual too: one with ε = 0, bounds of 0 and 1, and H for its kernel.
  const Index size = d.size();
  const double unit = H.diagonal().maxCoeff();
  HalfDistances E(size);
  for (Index m = 0; m < size; ++m) {
    const Vector row = (H.diagonal().array() + H(m, m)) / 2 - H.row(m).transpose().array();
    E.row(m) = (row / unit).cast<float>();
  }
  Dual dual{d, -gradient / unit, Vector::Zero(size), Vector::Ones(size), 0};
  const double tol = kSimplexReduction * Optimality(dual).violation();
  solve_block(E, dual, tol, tol, 1000 * size);
  return dual.beta / dual.beta.sum();
}

}  // namespace mtritc::svr
