#include "linalg/band.hpp"

#include <algorithm>

namespace mtritc {
namespace {

/// y −= a x.
inline void subtract_multiple(double* y, double a, const double* x, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) y[i] -= a * x[i];
}

}  // namespace

std::optional<Matrix> Band::solve(double shift, Matrix X) const {
  const auto reach = [&](Index j) { return std::min(width(), size() - 1 - j); };

  // A + shift · I = L D Lᵀ. Row j of `factor` ends as column j of L D.
  Matrix factor = columns;
  for (Index j = 0; j < size(); ++j) {
    double* column = &factor(j, 0);
    column[0] += shift;
    if (!(column[0] > 0)) return std::nullopt;
    const double reciprocal = 1 / column[0];
    for (Index i = 1; i <= reach(j); ++i) {
      subtract_multiple(&factor(j + i, 0), column[i] * reciprocal, column + i, width() + 1 - i);
      subtract_multiple(&X(j + i, 0), column[i] * reciprocal, &X(j, 0), X.cols());
    }
  }
  for (Index j = size() - 1; j >= 0; --j) {
    for (Index i = reach(j); i >= 1; --i) {
      subtract_multiple(&X(j, 0), factor(j, i), &X(j + i, 0), X.cols());
    }
    X.row(j) *= 1 / factor(j, 0);
  }
  return X;
}

}  // namespace mtritc
