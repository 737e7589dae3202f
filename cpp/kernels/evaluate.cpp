#include "kernels/evaluate.hpp"

#include <algorithm>

#include "common/buffer.hpp"
#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

Eigen::Map<Matrix> scratch_tile() {
  thread_local const Buffer<double> scratch(kTile * kTile);
  return {scratch.data(), kTile, kTile};
}

Index panel_size(const Gram& gram, Index panel) {
  return std::min(kTile, gram.size() - panel * kTile);
}

/// Writes the kernel between out.rows() ≤ kTile of `rows`, from `first`, and all the centres.
void write_strip(const Gram& gram, const Gram::Rows& rows, Index first, MatrixSlot out) {
  auto tile = scratch_tile();
  for (Index panel = 0; panel < gram.panels(); ++panel) {
    gram.tile(rows, first, out.rows(), panel, tile.data());
    const Index cols = panel_size(gram, panel);
    out.middleCols(panel * kTile, cols) = tile.topLeftCorner(out.rows(), cols);
  }
}

}  // namespace

void kernel_matrix(const Gram& gram, MatrixSlot out) {
  require(out.rows() == gram.size() && out.cols() == gram.size(),
          "The output has the wrong shape.");
  const auto tiles = lower_tiles(gram.panels());
  const double flops = volume(out.size(), gram.entry_flops());
  parallel_ranges(
      std::ssize(tiles), std::max<Index>(1, std::ssize(tiles) / 16), flops,
      [&](Index first, Index count) {
        auto tile = scratch_tile();
        for (const auto& [row, col] : std::span(tiles).subspan(first, count)) {
          gram.square(row, col, tile.data());
          const auto values = tile.topLeftCorner(panel_size(gram, row), panel_size(gram, col));
          out.block(row * kTile, col * kTile, values.rows(), values.cols()) = values;
          if (col == row) continue;
          out.block(col * kTile, row * kTile, values.cols(), values.rows()) = values.transpose();
        }
      });
}

void kernel_matrix(const Gram& gram, const MatrixView& X, MatrixSlot out) {
  require(out.rows() == X.rows() && out.cols() == gram.size(), "The output has the wrong shape.");
  const double flops = volume(out.size(), gram.entry_flops());
  parallel_ranges(X.rows(), kTile, flops, [&](Index first, Index count) {
    write_strip(gram, gram.pack(X.middleRows(first, count)), 0, out.middleRows(first, count));
  });
}

Matrix kernel_columns(const Gram& gram, std::span<const Index> columns) {
  const Gram chosen = gram.subset(columns);
  Matrix out(gram.size(), chosen.size());
  const double flops = volume(out.size(), gram.entry_flops());
  parallel_ranges(gram.size(), kTile, flops, [&](Index first, Index count) {
    write_strip(chosen, gram.centers(), first, out.middleRows(first, count));
  });
  return out;
}

Indices spread_rows(Index rows, Index count) {
  Indices chosen(count);
  for (Index i = 0; i < count; ++i) chosen[i] = i * rows / count;
  return chosen;
}

Expansion::Expansion(const Gram& gram, const MatrixView& coef)
    : gram_(gram), outputs_(coef.cols()) {
  require(coef.rows() == gram.size(), "There must be one row of coefficients for each centre.");
  coef_ = padded(coef, gram.panels() * kTile, round_up(outputs_, simd::kLanes<double>));
}

Matrix Expansion::operator()(const MatrixView& X) const {
  return at_rows(X.rows(),
                 [&](Index first, Index count) { return gram_.pack(X.middleRows(first, count)); });
}

Matrix Expansion::at_centers(std::span<const Index> centers) const {
  return at_rows(std::ssize(centers), [&](Index first, Index count) {
    return gram_.centers().subset(centers.subspan(first, count));
  });
}

Matrix Expansion::at_rows(Index rows, const Packer& pack) const {
  Matrix result(rows, outputs_);
  if (result.size() == 0) return result;
  const Index cols = coef_.cols();
  const Index step = std::min(kTile, round_up(ceil_div(rows, thread_count()), 4));
  const double flops = volume(rows, gram_.size(), gram_.entry_flops() + volume(2, cols));
  parallel_ranges(rows, step, flops, [&](Index first, Index count) {
    const Gram::Rows packed = pack(first, count);
    double* tile = scratch_tile().data();
    Matrix sums = Matrix::Zero(count, cols);
    for (Index panel = 0; panel < gram_.panels(); ++panel) {
      gram_.tile(packed, 0, count, panel, tile);
      simd::multiply_add<double>({tile, kTile, 1}, &coef_(panel * kTile, 0), cols, count, kTile,
                                 cols, sums.data(), cols);
    }
    result.middleRows(first, count) = sums.leftCols(outputs_);
  });
  return result;
}

}  // namespace mtritc
