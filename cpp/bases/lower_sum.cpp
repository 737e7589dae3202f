#include "bases/lower_sum.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "common/subnormals.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc {
namespace {

// The registers hold kLeftPanel × kRightPanel sums. Over a run, a right panel stays in the
// first-level cache, and the left panels of a band in the second.
constexpr Index kLeftPanel = simd::kWide ? 8 : 6;
constexpr int kRightVectors = simd::kWide ? 3 : 2;
constexpr Index kRightPanel = kRightVectors * simd::kLanes<double>;
static_assert(LowerSum::kBand % kLeftPanel == 0 && LowerSum::kBand % kRightPanel == 0);

/// Copies `rows` into panels of Width columns, each of which is kRun × Width by rows.
template <Index Width>
void pack_panels(const MatrixView& rows, double* out) {
  using Panel = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Width, Eigen::RowMajor>>;
  for (Index col = 0; col < rows.cols(); col += Width) {
    Panel panel(out + col * LowerSum::kRun, rows.rows(), Width);
    if (col + Width <= rows.cols()) {
      for (Index i = 0; i < rows.rows(); ++i) panel.row(i) = rows.row(i).segment<Width>(col);
    } else {
      panel.setZero();
      panel.leftCols(rows.cols() - col) = rows.rightCols(rows.cols() - col);
    }
  }
}

}  // namespace

LowerSum::LowerSum(Index columns, Index extra)
    : columns_(columns),
      extra_(extra),
      extra_start_(round_up(columns, kLeftPanel)),
      left_width_(extra_start_ + round_up(extra, kLeftPanel)),
      right_width_(round_up(columns, kRightPanel)),
      capacity_(kRun * std::max(4, thread_count())),
      sum_(Vector::Zero(round_up(left_width_, kBand) * right_width_)),
      left_(capacity_ * left_width_),
      right_(capacity_ * right_width_) {}

Index LowerSum::offset(Index row, Index col) const {
  const Index panel = (row - row % kBand) * right_width_ + (col - col % kRightPanel) * kBand;
  return panel + row % kBand * kRightPanel + col % kRightPanel;
}

void LowerSum::set_tiles(Index first, Index col, const MatrixView& A, const MatrixView& B) {
  pack_panels<kLeftPanel>(A, left_.data() + first * left_width_ + col * kRun);
  pack_panels<kRightPanel>(B, right_.data() + first * right_width_ + col * kRun);
}

void LowerSum::set_extra(Index first, const MatrixView& C) {
  pack_panels<kLeftPanel>(C, left_.data() + first * left_width_ + extra_start_ * kRun);
}

void LowerSum::add_block(Index height) {
  const Index bands = ceil_div(left_width_, kBand);
  parallel_for(bands, volume(height, left_width_, columns_), [&](Index item, int) {
    const FlushSubnormals flush;
    const Index top = (bands - 1 - item) * kBand;  // the longest bands go first
    const Index bottom = std::min(top + kBand, left_width_);
    for (Index k = 0; k < height; k += kRun) {
      for (Index col = 0; col < std::min(bottom, columns_); col += kRightPanel) {
        const double* B = right_.data() + k * right_width_ + col * kRun;
        // The next right panel is fetched in the shadow of this one's arithmetic.
        simd::Prefetch next{std::bit_cast<std::uintptr_t>(B + kRightPanel * kRun),
                            8 * kRightPanel * kLeftPanel / kBand};
        for (Index row = std::max(top, col - col % kLeftPanel); row < bottom; row += kLeftPanel) {
          const double* A = left_.data() + k * left_width_ + row * kRun;
          simd::block<simd::Multiply, kLeftPanel, kRightVectors>(
              {A, 1, kLeftPanel}, B, kRightPanel, std::min(kRun, height - k),
              &sum_[offset(row, col)], kRightPanel, next);
        }
      }
    }
  });
}

Matrix LowerSum::square() const {
  return Matrix::NullaryExpr(columns_, columns_, [&](Index i, Index j) {
    return sum_[offset(std::max(i, j), std::min(i, j))];
  });
}

Matrix LowerSum::extra() const {
  return Matrix::NullaryExpr(columns_, extra_,
                             [&](Index i, Index j) { return sum_[offset(extra_start_ + j, i)]; });
}

}  // namespace mtritc
