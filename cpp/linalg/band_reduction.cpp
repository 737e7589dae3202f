#include "linalg/band_reduction.hpp"

#include <algorithm>
#include <cmath>

#include "common/monitor.hpp"
#include "common/parallel.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

/// Returns the v for which (I − v vᵀ) x is zero below its first entry, and applies that to x.
template <class Column>
typename Column::PlainObject annihilate(Column x) {
  typename Column::PlainObject v = x;
  const double squared_norm = v.squaredNorm();
  if (squared_norm < 1e-280) return v.setZero();
  const double head = -std::copysign(std::sqrt(squared_norm), v[0]);
  const double scale = 1 / std::sqrt(squared_norm - head * v[0]);
  v[0] -= head;
  x.setZero();
  x[0] = head;
  return v *= scale;
}

/// A v. At these sizes Eigen's own product spends most of its time on setting up.
template <class Block, class Short>
EIGEN_ALWAYS_INLINE Short times(const Block& A, const Short& v) {
  Short even = Short::Zero(v.size());
  Short odd = even;
  for (Index j = 0; j < v.size(); j += 2) {
    even += A.col(j) * v[j];
    odd += A.col(j + 1) * v[j + 1];
  }
  return even + odd;
}

}  // namespace

BandReduction::BandReduction(const Band& A) : width_(round_up(std::max<Index>(A.width(), 1), 8)) {
  for (Index sweep = 0; sweep + 2 < A.size(); ++sweep) {
    for (Index start = sweep + 1; start < A.size(); start += width_) starts_.push_back(start);
  }
  reflectors_ = Buffer<double>(std::ssize(starts_) * width_);
  switch (width_) {
    case 8: chase_bulges<8>(A); break;
    case 16: chase_bulges<16>(A); break;
    case 32: chase_bulges<32>(A); break;
    default: chase_bulges<Eigen::Dynamic>(A);
  }
}

// Each sweep clears one column. That leaves a bulge below the band, whose first column is cleared
// in turn, and so on down the diagonal. The next sweeps clear the rest of each bulge.
template <int Width>
void BandReduction::chase_bulges(const Band& A) {
  using Short = Eigen::Matrix<double, Width, 1>;
  using Block = Eigen::Map<Eigen::Matrix<double, Width, Width>, 0, Eigen::OuterStride<>>;
  const Index b = Width == Eigen::Dynamic ? width_ : Width;
  const Index m = A.size();

  // Entry (i, j) exists for −b < i − j < 2b. Zeros past the end make every block whole.
  Vector storage = Vector::Zero((m + 2 * b) * (3 * b + 1));
  const auto at = [&](Index i, Index j) { return storage.data() + i + j * 3 * b; };
  const auto block = [&](Index i, Index j) {
    return Block(at(i, j), b, b, Eigen::OuterStride<>(3 * b));
  };
  for (Index j = 0; j < m; ++j) {
    for (Index i = j; i < std::min(m, j + A.width() + 1); ++i) {
      *at(i, j) = A.columns(j, i - j);
      if (i - j < b) *at(j, i) = *at(i, j);
    }
  }

  double* stored = reflectors_.data();
  for (Index sweep = 0; sweep + 2 < m; ++sweep) {
    Short v = annihilate(block(sweep + 1, sweep).col(0));
    for (Index start = sweep + 1; start < m; start += b, stored += b) {
      Eigen::Map<Short>(stored, b) = v;
      Block square = block(start, start);
      square.col(b - 1) = square.row(b - 1).transpose().eval();  // the row that this sweep adds
      Short w = times(square, v);
      w -= 0.5 * v.dot(w) * v;
      for (Index j = 0; j < b; ++j) square.col(j) -= v * w[j] + w * v[j];

      Block bulge = block(start + b, start);
      w = times(bulge, v);
      bulge.col(0) -= w * v[0];
      const Short next = annihilate(bulge.col(0));
      w -= next.dot(w) * next;
      for (Index j = 1; j < b; ++j) bulge.col(j) -= w * v[j] + next * next.dot(bulge.col(j));
      v = next;
    }
    poll();
  }

  tridiagonal_ = {Vector(m), Vector(m)};
  for (Index j = 0; j < m; ++j) {
    tridiagonal_.diagonal[j] = *at(j, j);
    tridiagonal_.below[j] = j + 1 < m ? *at(j + 1, j) : 0;
  }
}

template <int Columns>
void BandReduction::reflect_panel(MatrixSlot X, bool forward) const {
  using Row = Eigen::Array<double, Columns, 1>;
  Matrix panel = padded(X, X.rows() + width_, Columns);
  const Index count = std::ssize(starts_);
  for (Index step = 0; step < count; ++step) {
    const Index n = forward ? step : count - 1 - step;
    const double* v = reflectors_.data() + n * width_;
    double* top = &panel(starts_[n], 0);
    const auto row = [&](Index i) { return Eigen::Map<Row>(top + i * Columns); };
    Row even = Row::Zero();
    Row odd = Row::Zero();
    for (Index i = 0; i < width_; i += 2) {
      even += v[i] * row(i);
      odd += v[i + 1] * row(i + 1);
    }
    even += odd;
    for (Index i = 0; i < width_; ++i) row(i) -= v[i] * even;
  }
  X = panel.topLeftCorner(X.rows(), X.cols());
}

Matrix BandReduction::reflect(const MatrixView& X, bool forward) const {
  Matrix result = X;
  const double flops = volume(4, starts_.size(), width_, X.cols());
  parallel_ranges(X.cols(), X.cols() > 16 ? 16 : 8, flops, [&](Index first, Index count) {
    if (count > 8) {
      reflect_panel<16>(result.middleCols(first, count), forward);
    } else {
      reflect_panel<8>(result.middleCols(first, count), forward);
    }
  });
  return result;
}

}  // namespace mtritc
