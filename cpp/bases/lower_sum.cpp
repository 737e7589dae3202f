#include "bases/lower_sum.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc {
namespace {

// The registers hold kLeftPanel × kRightPanel sums. Over kRunDepth rows, a right panel stays in the
// first-level cache, and the left panels of kBand columns in the second.
constexpr Index kLeftPanel = simd::kWide ? 8 : 6;
constexpr int kRightVectors = simd::kWide ? 3 : 2;
constexpr Index kRightPanel = kRightVectors * simd::kLanes<double>;
constexpr Index kRunDepth = simd::kWide ? 192 : 288;
constexpr Index kBand = 96;

/// Copies `rows` into panels of Width columns, each of which is `capacity` × Width by rows.
template <Index Width>
void pack_panels(const MatrixView& rows, Index capacity, double* out) {
  using Panel = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Width, Eigen::RowMajor>>;
  for (Index col = 0; col < rows.cols(); col += Width) {
    Panel panel(out + col * capacity, rows.rows(), Width);
    if (col + Width <= rows.cols()) {
      panel = rows.middleCols<Width>(col);
    } else {
      panel.setZero();
      panel.leftCols(rows.cols() - col) = rows.rightCols(rows.cols() - col);
    }
  }
}

}  // namespace

LowerSum::LowerSum(Index columns)
    : columns_(columns),
      capacity_(kRunDepth * std::max(4, thread_count())),
      sum_(Matrix::Zero(round_up(columns, kLeftPanel), round_up(columns, kRightPanel))),
      left_(capacity_ * sum_.rows()),
      right_(capacity_ * sum_.cols()) {}

void LowerSum::set_rows(Index first, const MatrixView& A, const MatrixView& B) {
  pack_panels<kLeftPanel>(A, capacity_, left_.data() + first * kLeftPanel);
  pack_panels<kRightPanel>(B, capacity_, right_.data() + first * kRightPanel);
}

void LowerSum::add_block(Index height) {
  const Index bands = ceil_div(columns_, kBand);
  parallel_for(bands, volume(height, columns_, columns_), [&](Index item, int) {
    const Index top = (bands - 1 - item) * kBand;  // the longest bands go first
    const Index bottom = std::min(top + kBand, columns_);
    for (Index k = 0; k < height; k += kRunDepth) {
      for (Index col = 0; col < bottom; col += kRightPanel) {
        const double* B = right_.data() + col * capacity_ + k * kRightPanel;
        // The next right panel is fetched in the shadow of this one's arithmetic.
        simd::Prefetch next{std::bit_cast<std::uintptr_t>(B) + kRightPanel * capacity_ * 8,
                            8 * kRightPanel * kLeftPanel / kBand + 1};
        for (Index row = std::max(top, col - col % kLeftPanel); row < bottom; row += kLeftPanel) {
          const double* A = left_.data() + row * capacity_ + k * kLeftPanel;
          simd::block<simd::Multiply, kLeftPanel, kRightVectors>(
              {A, 1, kLeftPanel}, B, kRightPanel, std::min(kRunDepth, height - k), &sum_(row, col),
              sum_.cols(), next);
        }
      }
    }
  });
}

Matrix LowerSum::result() const {
  return sum_.topLeftCorner(columns_, columns_).selfadjointView<Eigen::Lower>();
}

}  // namespace mtritc
