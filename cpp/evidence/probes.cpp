#include "evidence/probes.hpp"

#include <algorithm>
#include <cmath>

#include "common/random.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc::evidence {
namespace {

constexpr double kLeastVariance =
    0.01;  // of the leading direction's. Less hardly adds to the error.

}  // namespace

Matrix trace_probes(Workspace& K, const Vector& weights, const MatrixView& Y,
                    const Indices& original, Index count) {
  // Rows are ordered by the size of their targets, and where those tie, by the kernel's row sum.
  const Vector sizes = Y.rowwise().squaredNorm();
  const Matrix shares = weights / weights.sum();
  const Vector keys = sizes / sizes.maxCoeff() + K.stored().apply(shares).col(0) / K.scale();
  Vector merged = Vector::Zero(weights.size());
  Indices order;
  for (Index i = 0; i < weights.size(); ++i) {
    merged[original[i]] += weights[i];
    if (original[i] == i) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](Index i) { return keys[i]; });

  Random random(0);  // NOLINT(bugprone-random-generator-seed): the answer must not vary by run
  Matrix probes = Matrix::Zero(weights.size(), count);
  for (const Index i : order) {
    const double size = 1 / std::sqrt(merged[i]);
    for (Index j = 0; j < count; ++j) probes(i, j) = (random() & 1U) != 0 ? size : -size;
  }
  return probes(original, Eigen::all);
}

Matrix principal_scores(const MatrixView& Y, const Vector& weights, const MatrixView& start,
                        int iterations) {
  Matrix scores = Y;
  if (Y.cols() > start.cols()) {
    scores = start;
    for (int turn = 0; turn <= iterations; ++turn) {
      scores = product(Y, thin_qr(inner(Y, weights.asDiagonal() * scores)).Q);
    }
  }
  const Spectrum spectrum = symmetric_eigen(inner(scores, weights.asDiagonal() * scores));
  const Index kept = (spectrum.values.array() >= kLeastVariance * spectrum.values[0]).count();
  return product(scores, spectrum.vectors.leftCols(kept));
}

}  // namespace mtritc::evidence
