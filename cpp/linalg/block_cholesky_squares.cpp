// The products of a BlockCholesky with itself, for which its tiles must be transposed.
#include "common/parallel.hpp"
#include "linalg/products.hpp"
#include "linalg/tiles.hpp"

namespace mtritc {

namespace {

/// out = (tile · diag(scales))ᵀ.
template <class From, class T>
void transpose(const From* tile, const double* scales, T* out) {
  for (Index j = 0; j < kSide; ++j) {
    for (Index i = 0; i < kSide; ++i)
      out[j * kSide + i] = static_cast<T>(scales[j] * tile[i * kSide + j]);
  }
}

/// Subtracts the products among the columns of a run of tiles, on each neighbourhood. They are
/// first transposed into `columns`, so that each is in one piece.
template <class T>
void subtract_products(const T* tiles, T* columns, const Neighborhoods& near, Vector& triangles) {
  using Tile = Eigen::Matrix<T, kSide, kSide, Eigen::RowMajor>;
  using Column = Eigen::Map<const Eigen::Matrix<T, kSide, 1>>;
  const Index count = ceil_div(near.size(), kSide);
  parallel_for(count, volume(20, count, kTileArea), [&](Index t, int) {
    const Eigen::Map<const Tile> tile(tiles + t * kTileArea);
    Eigen::Map<Tile>(columns + t * kTileArea) = tile.transpose();
  });
  const auto subtract = [&](Index first, Index size) {
    double* entry = &triangles[near.start(first)];
    for (Index i = first; i < first + size; ++i) {
      const std::span<const Index> rows = near.rows(i);
      for (Index a = 0; a < std::ssize(rows); ++a) {
        const Column one(columns + rows[a] * kSide);
        for (const Index other : rows.first(a + 1))
          *entry++ -= one.dot(Column(columns + other * kSide));
      }
    }
  };
  parallel_ranges(near.size(), kRowsAStep, volume(2, near.entries(), kSide), subtract,
                  Schedule::blocked);
}

}  // namespace

void BlockCholesky::subtract_from(const Neighborhoods& near, Vector& triangles) const {
  const Index done = std::ssize(panels_);
  const Buffer<std::byte> memory((across_ - done) * kTileArea * Index{sizeof(double)});
  for (Index row = 0; row < done; ++row) {
    const auto subtract_panel = [&]<class T>(T* tiles) {
      subtract_products(tile_at(tiles, row, done), reinterpret_cast<T*>(memory.data()), near,
                        triangles);
    };
    std::visit(subtract_panel, panels_[row].tiles);
  }
}

/// A few columns of tiles at a time are scaled and transposed, as the microkernel needs them.
template <class T>
Matrix BlockCholesky::outer_square_as(Index rank, const Vector& scales) const {
  constexpr Index kRun = 4;
  const Index done = rank / kSide;
  const Matrix wide = padded(scales, across_ * kSide, 1);
  Matrix square = Matrix::Zero(rank, rank);
  const Buffer<T> strips(done * kRun * kTileArea);
  const auto strip = [&](Index row, Index col) {
    return strips.data() + (row * kRun + col % kRun) * kTileArea;
  };
  for (Index first = 0; first < across_; first += kRun) {
    const Index end = std::min(across_, first + kRun);
    const Index rows = std::min(done, end);
    parallel_for(rows, volume(20, rows, kRun, kTileArea), [&](Index row, int) {
      for (Index col = std::max(first, row); col < end; ++col) {
        const auto copy = [&](const auto* tile) {
          transpose(tile, &wide(col * kSide, 0), strip(row, col));
        };
        if (col == row) {
          copy(panels_[row].diagonal.data());
        } else {
          std::visit([&](const auto* tiles) { copy(tile_at(tiles, row, col)); },
                     panels_[row].tiles);
        }
      }
    });
    parallel_for(rows, volume(rows, rows, kRun, kTileArea, kSide), [&](Index item, int) {
      const Index row = rows - 1 - item;
      for (Index other = 0; other <= row; ++other) {
        for (Index col = std::max(first, row); col < end; ++col) {
          simd::multiply_add<T>({strip(row, col), 1, kSide}, strip(other, col), kSide, kSide, kSide,
                                kSide, &square(row * kSide, other * kSide), square.cols());
        }
      }
    });
  }
  return square;
}

Matrix BlockCholesky::outer_square(Index rank, const Vector& scales) const {
  const bool single = std::ranges::all_of(
      std::span(panels_).first(rank / kSide),
      [](const Panel& panel) { return std::holds_alternative<float*>(panel.tiles); });
  return single ? outer_square_as<float>(rank, scales) : outer_square_as<double>(rank, scales);
}

}  // namespace mtritc
