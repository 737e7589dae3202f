// Every right-hand side is held negated until it is solved, so that each update is an addition:
// xᵢ = −(−bᵢ + Σₖ Lᵢₖ xₖ) / Lᵢᵢ.
#include "gp/factor.hpp"

#include <algorithm>
#include <cmath>

#include "common/parallel.hpp"
#include "common/subnormals.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"

namespace mtritc::gp {
namespace {

/// C += Aᵀ B, all three with a row stride of kTile.
void add_transposed(const double* A, const double* B, Index rows, Index depth, Index cols,
                    double* C) {
  if (depth > 0) simd::multiply_add<double>({A, 1, kTile}, B, kTile, rows, depth, cols, C, kTile);
}

/// Row `row` of B = scale · (itself + Σₖ U(k, row) · row k), for k from `first`.
void eliminate(const double* U, double* B, Index first, Index row, Index cols, double scale) {
  using P = simd::Packets<double>;
  for (Index col = 0; col < cols; col += simd::kLanes<double>) {
    P::Type sum = P::load(B + row * kTile + col);
    for (Index k = first; k < row; ++k) {
      sum += P::broadcast(U[k * kTile + row]) * P::load(B + k * kTile + col);
    }
    P::store(B + row * kTile + col, sum * P::broadcast(scale));
  }
}

}  // namespace

void Factorization::add_earlier_panels(Index panel, Index row, Index rows, double* strip,
                                       Index cols, Index first) const {
  const FlushSubnormals flush;
  for (Index k = first; k < panel * kTile; k = (k / kTile + 1) * kTile) {
    add_transposed(tile(0, panel) + k * kTile + row, strip + k * kTile, rows, kTile - k % kTile,
                   cols, strip + (panel * kTile + row) * kTile);
  }
}

void Factorization::substitute(Index panel, double* strip, Index cols, Index first) const {
  const FlushSubnormals flush;
  const double* U = tile(panel, panel);
  double* B = strip + panel * kTileSize;
  const Index top = std::max<Index>(0, first - panel * kTile);
  for (Index step = top; step < panel_rows(extent(), panel); step += kStep) {
    add_transposed(U + top * kTile + step, B + top * kTile, kStep, step - top, cols,
                   B + step * kTile);
    for (Index row = step; row < step + kStep; ++row) {
      eliminate(U, B, step, row, cols, reciprocals_[panel * kTile + row]);
    }
  }
}

bool Factorization::factor_diagonal(Index panel) {
  const FlushSubnormals flush;
  double* U = tile(panel, panel);
  const Index rows = panel_rows(extent(), panel);
  for (Index step = 0; step < rows; step += kStep) {
    add_transposed(U + step, U + step, kStep, step, rows - step, U + step * kTile + step);
    for (Index row = step; row < step + kStep; ++row) {
      double pivot = -U[row * kTile + row];
      for (Index k = step; k < row; ++k) pivot -= U[k * kTile + row] * U[k * kTile + row];
      if (!(pivot > 0 && std::isfinite(pivot))) return false;
      const double reciprocal = reciprocals_[panel * kTile + row] = -1 / std::sqrt(pivot);
      eliminate(U, U + step, step, row, rows - step, reciprocal);
    }
  }
  return true;
}

bool Factorization::compute(const Tiles& tiles, const Vector& noise) {
  size_ = noise.size();
  upper_.reserve(panels() * (panels() + 1) / 2 * kTileSize);
  reciprocals_.resize(extent());
  bool definite = true;
  for (Index panel = 0; panel < panels() && definite; ++panel) {
    const Index rows = panel_rows(extent(), panel);
    const Index later = panels() - panel - 1;
    parallel_for(later + 1, volume(2, later + 1, panel + 1, kTile, kTileSize), [&](Index i, int) {
      double* out = tile(panel, panel + i);
      tiles(panel, panel + i, out);
      Eigen::Map<Vector>(out, rows * kTile) *= -1;
      if (i > 0) {
        add_earlier_panels(panel, 0, rows, tile(0, panel + i), panel_rows(extent(), panel + i), 0);
        return;
      }
      for (Index row = 0; row < rows; ++row) {
        out[row * kTile + row] -= panel * kTile + row < size_ ? noise[panel * kTile + row] : 1;
      }
      for (Index band = 0; band < rows; band += kBand) {
        add_earlier_panels(panel, band, std::min(kBand, rows - band), tile(0, panel) + band,
                           rows - band, 0);
      }
      definite = factor_diagonal(panel);
    });
    parallel_for(definite ? later : 0, volume(later, kTile, kTileSize), [&](Index i, int) {
      substitute(panel, tile(0, panel + 1 + i), panel_rows(extent(), panel + 1 + i), 0);
    });
  }
  return definite;
}

double Factorization::log_determinant() const {
  double sum = 0;
  for (Index row = 0; row < size_; ++row) sum -= 2 * std::log(-reciprocals_[row]);
  return sum;
}

void Factorization::solve_strip(double* strip, Index cols, Index first, Index last) const {
  cols = round_up(cols, simd::kLanes<double>);
  first = first / kStep * kStep;
  for (Index panel = first / kTile; panel * kTile < last; ++panel) {
    add_earlier_panels(panel, 0, panel_rows(extent(), panel), strip, cols, first);
    substitute(panel, strip, cols, first);
  }
}

void Factorization::solve_vector(double* b) const {
  const FlushSubnormals flush;
  for (Index panel = 0; panel < panels(); ++panel) {
    const Index rows = panel_rows(extent(), panel);
    double* own = b + panel * kTile;
    for (Index k = 0; k < panel; ++k) {
      simd::multiply_add<double>({b + k * kTile, 0, 1}, tile(k, panel), kTile, 1, kTile, rows, own,
                                 0);
    }
    for (Index row = 0; row < rows; ++row) {
      const double x = own[row] *= reciprocals_[panel * kTile + row];
      const double* U = tile(panel, panel) + row * kTile;
#pragma omp simd
      for (Index col = row + 1; col < rows; ++col) own[col] += x * U[col];
    }
  }
}

Matrix Factorization::solve_lower(const MatrixView& B) const {
  Matrix result(size_, B.cols());
  parallel_ranges(B.cols(), kTile, volume(size_, B.size()), [&](Index first, Index count) {
    Matrix strip(extent(), kTile);
    strip.leftCols(round_up(count, kStep)).setZero();
    strip.topLeftCorner(size_, count) = -B.middleCols(first, count);
    solve_strip(strip.data(), count, 0, size_);
    result.middleCols(first, count) = strip.topLeftCorner(size_, count);
  });
  return result;
}

Matrix Factorization::solve_upper(const MatrixView& B) const {
  const Index cols = round_up(B.cols(), simd::kLanes<double>);
  Matrix X = -padded(B, extent(), cols);
  const auto add_rows = [&](Index row, Index rows, Index from, Index depth) {
    const double* U = tile(0, from / kTile) + row * kTile + from % kTile;
    simd::multiply_add<double>({U, kTile, 1}, &X(from, 0), cols, rows, depth, cols, &X(row, 0),
                               cols);
  };
  for (Index panel = panels() - 1; panel >= 0 && cols > 0; --panel) {
    const Index top = panel * kTile;
    const Index end = top + panel_rows(extent(), panel);
    for (Index step = end - kStep; step >= top; step -= kStep) {
      if (step + kStep < end) add_rows(step, kStep, step + kStep, end - step - kStep);
      for (Index row = step + kStep - 1; row >= step; --row) {
        const double* U = tile(0, panel) + row * kTile;
        for (Index k = row + 1; k < step + kStep; ++k) X.row(row) += U[k - top] * X.row(k);
        X.row(row) *= reciprocals_[row];
      }
    }
    parallel_ranges(top, kTile, volume(2, top, kTile, cols),
                    [&](Index row, Index rows) { add_rows(row, rows, top, end - top); });
  }
  return X.topLeftCorner(size_, B.cols());
}

void Factorization::solve_identity(double* strip, Index first, Index count, Index last) const {
  const Index top = first / kTile * kTile;
  std::fill(strip + top * kTile, strip + extent() * kTile, 0.0);
  for (Index col = 0; col < count; ++col) strip[(first + col) * kTile + col] = -1;
  for (Index band = 0; band < count; band += kBand) {
    solve_strip(strip + band, std::min(kBand, count - band), first + band, last);
  }
}

Matrix Factorization::diagonal_block(Index first, Index last) const {
  Matrix result = Matrix::Zero(last - first, last - first);
  for (Index row = first; row < last; ++row) {
    const double* column = tile(0, row / kTile) + row % kTile;
    for (Index k = first; k <= row; ++k) result(row - first, k - first) = column[k * kTile];
  }
  return result;
}

Matrix Factorization::inverse_block(Index first, Index last) const {
  const Index count = last - first;
  Matrix result = Matrix::Zero(count, count);
  parallel_ranges(count, kTile, volume(count, count, count) / 3, [&](Index col, Index cols) {
    Matrix strip(extent(), kTile);
    solve_identity(strip.data(), first + col, cols, last);
    result.block(col, col, count - col, cols) = strip.block(first + col, 0, count - col, cols);
  });
  return result;
}

void Factorization::invert() {
  inverse_.reserve(panels() * extent() * kTile);
  parallel_for(panels(), volume(size_, size_, size_) / 3, [&](Index panel, int) {
    solve_identity(inverse_strip(panel), panel * kTile, panel_rows(size_, panel), size_);
  });
}

Vector Factorization::inverse_diagonal() const {
  using Row = Eigen::Array<double, kTile, 1>;
  Vector result(size_);
  for (Index panel = 0; panel < panels(); ++panel) {
    Row sums = Row::Zero();
    for (Index row = panel * kTile; row < size_; ++row) {
      sums += Eigen::Map<const Row>(inverse_strip(panel) + row * kTile).square();
    }
    result.segment(panel * kTile, panel_rows(size_, panel)) = sums.head(panel_rows(size_, panel));
  }
  return result;
}

void Factorization::add_inverse_tile(Index row_panel, Index panel, double* out) const {
  const FlushSubnormals flush;
  // C⁻¹ = L⁻ᵀ L⁻¹, where a column of L⁻¹ is zero above its diagonal.
  const Index rows = panel_rows(extent(), row_panel);
  for (Index k = row_panel * kTile; k < extent(); k += kTile) {
    const bool triangular = k == row_panel * kTile || row_panel == panel;
    const Index height = triangular ? kBand : kTile;
    for (Index band = 0; band < rows; band += height) {
      const Index count = std::min(height, rows - band);
      const Index from = std::max(k, row_panel * kTile + band);
      add_transposed(inverse_strip(row_panel) + from * kTile + band,
                     inverse_strip(panel) + from * kTile, count,
                     std::min(k + kTile, extent()) - from,
                     row_panel == panel ? band + count : kTile, out + band * kTile);
    }
  }
}

}  // namespace mtritc::gp
