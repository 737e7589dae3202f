// The factorisation is left-looking:
//   R(j, j)ᵀ R(j, c) = A(j, c) − Σₖ R(k, j)ᵀ R(k, c),  over k < j, for c ≥ j.
#include "linalg/block_cholesky.hpp"

#include "common/parallel.hpp"
#include "linalg/small.hpp"
#include "linalg/tiles.hpp"

namespace mtritc {

BlockCholesky::BlockCholesky(Index size)
    : size_(size), across_(ceil_div(size, kSide)), explained_(Vector::Zero(across_ * kSide)) {}

double BlockCholesky::bytes(Index size, Index from, Index to, Precision precision) {
  const auto tiles_from = [&](Index rank) {
    const Index left = ceil_div(size, kSide) - ceil_div(rank, kSide);
    return left * (left - 1) / 2;
  };
  return volume(tiles_from(from) - tiles_from(to), kTileArea, entry_bytes(precision));
}

void BlockCholesky::exchange(std::span<const std::pair<Index, Index>> pairs) {
  for (const auto& [a, b] : pairs) std::swap(explained_[a], explained_[b]);
  parallel_for(std::ssize(panels_), volume(100, rank(), pairs.size()), [&](Index row, int) {
    const auto exchange_columns = [&](auto* tiles) {
      for (const auto& [a, b] : pairs) {
        auto* one = tile_at(tiles, row, a / kSide) + a % kSide;
        auto* other = tile_at(tiles, row, b / kSide) + b % kSide;
        for (Index i = 0; i < kTileArea; i += kSide) std::swap(one[i], other[i]);
      }
    };
    std::visit(exchange_columns, panels_[row].tiles);
  });
}

/// Minus the right-hand side of the formula above.
void BlockCholesky::negated_remainder(const Tiles& A, Index row, Index col, double* out) const {
  A(row, col, out);
  round_negated(out, out, kTileArea);
  for (Index k = 0; k < row; ++k) {
    const auto add_panel = [&]<class T>(T* tiles) {
      T* const* next = k + 1 < row ? std::get_if<T*>(&panels_[k + 1].tiles) : nullptr;
      // Each half of the columns fetches the next tile of one operand.
      for (const Index first : {Index{0}, kSide / 2}) {
        if (col * kSide + first >= size_) continue;
        const T* ahead = next != nullptr ? tile_at(*next, k + 1, first == 0 ? col : row) : nullptr;
        simd::multiply_add<T>({tile_at(tiles, k, row), 1, kSide}, tile_at(tiles, k, col) + first,
                              kSide, kSide, kSide, kSide / 2, out + first, kSide,
                              upcoming(ahead, next != nullptr));
      }
    };
    std::visit(add_panel, panels_[k].tiles);
  }
}

bool BlockCholesky::factor_diagonal(const Tiles& A, Index row) {
  Matrix negated(kSide, kSide);
  negated_remainder(A, row, row, negated.data());
  negated.diagonal().tail(std::max<Index>(0, (row + 1) * kSide - size_)).setConstant(-1);
  const auto R = cholesky(-negated);
  if (!R || !R->allFinite()) return false;
  panels_[row].diagonal = *R;
  panels_[row].inverse = solve_upper(*R, Matrix::Identity(kSide, kSide));
  return true;
}

/// The product with an inverse is in float64: it would magnify the rounding of float32.
void BlockCholesky::factor_tile(const Tiles& A, Index row, Index col) {
  thread_local const Buffer<double> scratch(2 * kTileArea);
  double* remainder = scratch.data();
  Eigen::Map<Matrix> solved(remainder + kTileArea, kSide, kSide);
  negated_remainder(A, row, col, remainder);
  solved.setZero();
  add_triangular(panels_[row].inverse, true, remainder, kSide, solved.data());
  std::visit(
      [&](auto* tiles) { round_negated(solved.data(), tile_at(tiles, row, col), kTileArea); },
      panels_[row].tiles);
  for (Index i = 0; i < kSide; ++i) {
    explained_.segment<kSide>(col * kSide) += solved.row(i).head<kSide>().cwiseAbs2();
  }
}

bool BlockCholesky::extend(const Tiles& A, Index rank, Precision precision) {
  const Index first = std::ssize(panels_);
  const Index end = ceil_div(rank, kSide);
  const auto offset = [&](Index row) {
    return static_cast<Index>(bytes(size_, first * kSide, row * kSide, precision));
  };
  std::byte* start = memory_.emplace_back(offset(end)).data();
  panels_.resize(end);
  for (Index row = first; row < end; ++row) {
    if (precision == Precision::float32) {
      panels_[row].tiles = reinterpret_cast<float*>(start + offset(row));
    } else {
      panels_[row].tiles = reinterpret_cast<double*>(start + offset(row));
    }
  }

  bool definite = factor_diagonal(A, first);
  for (Index row = first; row < end && definite; ++row) {
    const Index count = across_ - row - 1;
    parallel_for(count, volume(2, count, row + 1, kTileArea, kSide), [&](Index item, int) {
      factor_tile(A, row, row + 1 + item);
      // That completes the next diagonal tile's column, so no thread need wait for it.
      if (item == 0 && row + 1 < end) definite = factor_diagonal(A, row + 1);
    });
  }
  return definite;
}

}  // namespace mtritc
