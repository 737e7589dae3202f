#include "linalg/tridiagonal.hpp"

#include <algorithm>
#include <limits>

#include "linalg/products.hpp"

namespace mtritc {

double Tridiagonal::norm() const {
  return size() == 0 ? 0 : diagonal.cwiseAbs().maxCoeff() + 2 * below.cwiseAbs().maxCoeff();
}

Matrix Tridiagonal::apply(const MatrixView& X) const {
  Matrix result(X.rows(), X.cols());
  for (Index i = 0; i < size(); ++i) {
    const Index before = std::max<Index>(i - 1, 0);
    const Index after = std::min(i + 1, size() - 1);
    result.row(i) = (i > 0 ? below[before] : 0.0) * X.row(before) + diagonal[i] * X.row(i) +
                    below[i] * X.row(after);
  }
  return result;
}

/// Each row waits for a division of the last, so Width columns take no longer than one.
template <int Width>
void Tridiagonal::solve_columns(const Vector& shifts, MatrixSlot X) const {
  using Lanes = Eigen::Array<double, Width, 1>;
  Lanes shift = Lanes::Constant(shifts[0]);
  shift.head(shifts.size()) = shifts;
  Matrix panel = padded(X, size(), Width);
  Matrix reciprocals(size(), Width);  // of the pivots
  const auto x = [&](Index i) { return Eigen::Map<Lanes>(&panel(i, 0)); };
  const auto d = [&](Index i) { return Eigen::Map<Lanes>(&reciprocals(i, 0)); };
  d(0) = (diagonal[0] + shift).inverse();
  for (Index i = 1; i < size(); ++i) {
    x(i) -= below[i - 1] * d(i - 1) * x(i - 1);
    d(i) = (diagonal[i] + shift - below[i - 1] * below[i - 1] * d(i - 1)).inverse();
  }
  x(size() - 1) *= d(size() - 1);
  for (Index i = size() - 2; i >= 0; --i) x(i) = (x(i) - below[i] * x(i + 1)) * d(i);
  X = panel.leftCols(X.cols());
}

Matrix Tridiagonal::solve(const Vector& shifts, Matrix X) const {
  if (X.size() == 0) return X;
  parallel_ranges(X.cols(), 16, streamed(volume(30, X.size())), [&](Index first, Index count) {
    if (count > 8) {
      solve_columns<16>(shifts.segment(first, count), X.middleCols(first, count));
    } else {
      solve_columns<8>(shifts.segment(first, count), X.middleCols(first, count));
    }
  });
  return X;
}

Vector Tridiagonal::pivots(double shift) const {
  Vector d = diagonal.array() + shift;
  for (Index i = 1; i < size(); ++i) d[i] -= below[i - 1] * below[i - 1] / d[i - 1];
  return d;
}

Matrix Tridiagonal::inverse_forms(const Vector& shifts, const MatrixView& X) const {
  using Lanes = Eigen::Array<double, 8, 1>;  // one shift in each
  Matrix forms(shifts.size(), X.cols());
  parallel_ranges(shifts.size(), 8, volume(8, shifts.size(), X.size()),
                  [&](Index first, Index count) {
                    Lanes shift = Lanes::Constant(shifts[first]);
                    shift.head(count) = shifts.segment(first, count);
                    std::vector<Lanes> y(X.cols(), Lanes::Zero());  // a row of L⁻¹ X
                    std::vector<Lanes> sums = y;
                    Lanes reciprocal = Lanes::Zero();
                    for (Index i = 0; i < size(); ++i) {
                      const double coupling = i > 0 ? below[i - 1] : 0;
                      const Lanes multiplier = coupling * reciprocal;
                      reciprocal = (diagonal[i] + shift - coupling * multiplier).inverse();
                      for (Index j = 0; j < X.cols(); ++j) {
                        y[j] = X(i, j) - multiplier * y[j];
                        sums[j] += reciprocal * y[j].square();
                      }
                    }
                    for (Index j = 0; j < X.cols(); ++j)
                      forms.col(j).segment(first, count) = sums[j].head(count);
                  });
  return forms;
}

double Tridiagonal::make_definite() {
  const double scale = std::max(norm(), 1e-150);
  double shift = 2 * std::numeric_limits<double>::epsilon();
  while (shift < 1 && !(pivots(shift * scale / 2).array() > 0).all()) shift *= 2;
  diagonal.array() += shift * scale;
  return shift;
}

}  // namespace mtritc
