#include "linalg/sparse_inverse.hpp"

#include <cmath>
#include <numeric>

#include "common/parallel.hpp"

namespace mtritc {
namespace {

/// Writes the last row of L⁻¹, where L Lᵀ is the matrix with this packed lower triangle. A pivot is
/// raised to its floor, which only rounding can take it below.
void last_row_of_inverse(std::span<const double> triangle, std::span<const Index> rows,
                         const Vector& floors, double* out) {
  thread_local std::vector<double> L;  // packed likewise, with the pivots' reciprocals
  L.assign(triangle.begin(), triangle.end());
  const Index size = std::ssize(rows);
  const auto row_of = [&](Index i) { return L.data() + i * (i + 1) / 2; };
  for (Index j = 0; j < size; ++j) {
    double* pivot_row = row_of(j);
    const auto remainder = [&](const double* row) {
      return row[j] - std::inner_product(row, row + j, pivot_row, 0.0);
    };
    pivot_row[j] = 1 / std::sqrt(std::max(floors[rows[j]], remainder(pivot_row)));
    for (Index i = j + 1; i < size; ++i) row_of(i)[j] = remainder(row_of(i)) * pivot_row[j];
  }
  std::fill_n(out, size, 0.0);
  out[size - 1] = 1;
  for (Index i = size - 1; i >= 0; --i) {
    out[i] *= row_of(i)[i];
    for (Index j = 0; j < i; ++j) out[j] -= out[i] * row_of(i)[j];
  }
}

}  // namespace

void Neighborhoods::add(std::span<const Index> rows) {
  const Index count = std::ssize(rows);
  rows_.insert(rows_.end(), rows.begin(), rows.end());
  offsets_.push_back(std::ssize(rows_));
  starts_.push_back(starts_.back() + count * (count + 1) / 2);
}

SparseInverse::SparseInverse(const Neighborhoods& near, const Vector& triangles,
                             const Vector& floors)
    : factor_{{0}, {}, {}} {
  for (Index i = 0; i < near.size(); ++i) {
    factor_.columns.insert(factor_.columns.end(), near.rows(i).begin(), near.rows(i).end());
    factor_.offsets.push_back(std::ssize(factor_.columns));
  }
  factor_.values.resize(std::ssize(factor_.columns));
  parallel_ranges(
      near.size(), kRowsAStep, volume(100, near.entries()), [&](Index first, Index count) {
        for (Index i = first; i < first + count; ++i) {
          last_row_of_inverse({&triangles[near.start(i)], triangles.data() + near.start(i + 1)},
                              near.rows(i), floors, &factor_.values[factor_.offsets[i]]);
        }
      });
  transposed_ = factor_.transposed();
}

SparseInverse::Sparse SparseInverse::Sparse::transposed() const {
  Sparse result{Indices(offsets.size()), Indices(columns.size()), Vector(values.size())};
  for (const Index column : columns) ++result.offsets[column + 1];
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  Indices next = result.offsets;
  for (Index row = 0; row + 1 < std::ssize(offsets); ++row) {
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
      const Index place = next[columns[e]]++;
      result.columns[place] = row;
      result.values[place] = values[e];
    }
  }
  return result;
}

void SparseInverse::Sparse::multiply(const MatrixView& X, MatrixSlot out) const {
  using Chunk = Eigen::Array<double, kColumnStep, 1>;
  const auto rows = [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      for (Index col = 0; col < X.cols(); col += kColumnStep) {
        Chunk sum = Chunk::Zero();
        for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
          sum += values[e] * Eigen::Map<const Chunk>(&X.coeffRef(columns[e], col));
        }
        Eigen::Map<Chunk>(&out(row, col)) = sum;
      }
    }
  };
  parallel_ranges(X.rows(), kRowsAStep, streamed(volume(8, values.size(), X.cols())), rows,
                  Schedule::blocked);
}

void SparseInverse::apply(MatrixSlot X) const {
  Matrix whitened(X.rows(), X.cols());
  factor_.multiply(X, whitened);
  transposed_.multiply(whitened, X);
}

}  // namespace mtritc
