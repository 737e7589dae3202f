// Rows are taken a run at a time, and a run a tile of columns at a time, so that a kernel value is
// computed, whitened and packed while it is in the cache.
#include "bases/nystrom_sum.hpp"

#include <algorithm>
#include <compare>
#include <numeric>
#include <optional>

#include "bases/lower_sum.hpp"
#include "common/monitor.hpp"
#include "common/parallel.hpp"
#include "graphs/clusters.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

static_assert(LowerSum::kBand == kTile && LowerSum::kRun % kTile == 0);

/// Summing KᵀK first and whitening afterwards is half the work, but it loses as many digits as the
/// landmarks' matrix has in its condition number. So the rows are whitened by the large pivots
/// alone, the head, until those that are left span less than kPivotRange.
class Whitening {
 public:
  explicit Whitening(const MatrixView& R) : R_(R) {
    // At a ridge of 1e-9, this moves a prediction by under 1e-6 from that of whitening in full.
    constexpr double kPivotRange = 1e4;
    constexpr Index kSpare = 8;  // more, since the largest eigenvalues are far above their pivots
    const Eigen::ArrayXd pivots = R.diagonal().cwiseAbs2();
    head_ = std::min(pivots.size(), kSpare + (pivots > kPivotRange * pivots.minCoeff()).count());
    for (Index col = 0; col < R.cols(); col += kTile) {
      const Index depth = std::min(head_, col);
      const Index width = std::min(kTile, R.cols() - col);
      negated_.emplace_back(Matrix::Zero(depth, kTile)).leftCols(width) =
          -R.block(0, col, depth, width);
    }
  }

  /// How many tiles of a run have columns of the head.
  [[nodiscard]] Index head_tiles() const { return ceil_div(head_, kTile); }

  /// Whitens the tile from the column `col`, given those `before` it that have the head's columns.
  void apply(Index col, const std::vector<Matrix>& before, MatrixSlot tile) const {
    const Matrix& negated = negated_[col / kTile];
    for (Index k = 0; k < negated.rows(); k += kTile) {
      simd::multiply_add<double>({before[k / kTile].data(), kTile, 1}, &negated(k, 0), kTile,
                                 tile.rows(), std::min(kTile, negated.rows() - k), kTile,
                                 tile.data(), kTile);
    }
    if (col >= head_) return;
    const Index width = std::min(kTile, R_.cols() - col);
    const Index solved = std::min(width, head_ - col);
    const Matrix part = solve_upper_transposed(R_.block(col, col, solved, solved),
                                               tile.leftCols(solved).transpose());
    tile.leftCols(solved) = part.transpose();
    add_inner(tile.middleCols(solved, width - solved), part,
              -R_.block(col, col + solved, solved, width - solved));
  }

  /// Whitens the rows of a sum over such tiles by the other pivots.
  void finish(Matrix& sum) const {
    const Index tail = R_.cols() - head_;
    sum.bottomRows(tail) =
        solve_upper_transposed(R_.bottomRightCorner(tail, tail), sum.bottomRows(tail));
  }

 private:
  const MatrixView& R_;
  Index head_ = 0;
  std::vector<Matrix> negated_;  // for each tile of columns, −R's rows of the head above it
};

/// The rows of K and of S0 K for one run. A row of K that several of them need is computed once.
class Neighborhood {
 public:
  Neighborhood(const Gram::Rows& rows, const Graph& graph, std::span<const Index> members) {
    for (Index i = 0; i < std::ssize(members); ++i) {
      links_.push_back({members[i], i, true});
      for (Index e = graph.offsets[members[i]]; e < graph.offsets[members[i] + 1]; ++e) {
        links_.push_back({graph.indices[e], i, false});
      }
    }
    std::ranges::sort(links_);
    Indices needed;
    for (Link& link : links_) {
      if (needed.empty() || needed.back() != link.source) needed.push_back(link.source);
      link.source = std::ssize(needed) - 1;
    }
    sources_ = rows.subset(needed);
  }

  /// Writes both tiles from the column `col`.
  void tiles(const Gram& landmarks, Index col, MatrixSlot own, MatrixSlot neighbors) const {
    constexpr Index kBatch = 24;  // rows of a tile that stay in the first-level cache
    Eigen::Matrix<double, kBatch, kTile, Eigen::RowMajor> batch;
    neighbors.setZero();
    auto link = links_.begin();
    for (Index first = 0; first < sources_.size(); first += kBatch) {
      const Index count = std::min(kBatch, sources_.size() - first);
      landmarks.tile(sources_, first, count, col / kTile, batch.data());
      for (; link != links_.end() && link->source < first + count; ++link) {
        if (link->own) {
          own.row(link->member).head<kTile>() = batch.row(link->source - first);
        } else {
          neighbors.row(link->member).head<kTile>() += batch.row(link->source - first);
        }
      }
    }
  }

 private:
  struct Link {
    Index source;  // its place in `sources_`
    Index member;
    bool own;  // or else the source is the member's neighbour
    auto operator<=>(const Link&) const = default;
  };
  std::vector<Link> links_;  // in the order of their sources
  Gram::Rows sources_;
};

/// One thread's tiles of a run: those that have the head's columns, and one for all the others.
/// They are kept, since new ones would cost a page fault a page in Dask's workers.
class RunTiles {
 public:
  explicit RunTiles(const Whitening& whitening) : tiles_(whitening.head_tiles() + 1) {}

  [[nodiscard]] const std::vector<Matrix>& all() const { return tiles_; }

  MatrixSlot at(Index col, Index rows) {
    Matrix& tile = tiles_[std::min(col / kTile, std::ssize(tiles_) - 1)];
    tile.resize(LowerSum::kRun, kTile);
    return tile.topRows(rows);
  }

 private:
  std::vector<Matrix> tiles_;
};

class RunPacker {
 public:
  RunPacker(const Gram& landmarks, const Whitening& whitening, const Gram::Rows& rows,
            const LossOperator& M)
      : landmarks_(landmarks),
        whitening_(whitening),
        rows_(rows),
        M_(M),
        own_(whitening),
        neighbors_(whitening) {}

  /// Sets the run from the block's row `first` to the rows `members` of the whitened K, and of its
  /// image under M's diagonal − λ3 S0. Without λ3, they must be consecutive.
  void pack(std::span<const Index> members, LowerSum& sum, Index first) {
    const Index count = std::ssize(members);
    const Vector diagonal = M_.diagonal()(members);
    std::optional<Neighborhood> neighborhood;
    if (M_.lambda3() > 0) neighborhood.emplace(rows_, M_.graph(), members);
    image_.resize(LowerSum::kRun, kTile);
    for (Index col = 0; col < landmarks_.size(); col += kTile) {
      MatrixSlot own = own_.at(col, count);
      MatrixSlot image = image_.topRows(count);
      if (neighborhood) {
        MatrixSlot neighbors = neighbors_.at(col, count);
        neighborhood->tiles(landmarks_, col, own, neighbors);
        whitening_.apply(col, own_.all(), own);
        whitening_.apply(col, neighbors_.all(), neighbors);
        image = diagonal.asDiagonal() * own - M_.lambda3() * neighbors;
      } else {
        for (Index row = 0; row < count; row += kTile) {
          landmarks_.tile(rows_, members[row], std::min(kTile, count - row), col / kTile,
                          &own(row, 0));
        }
        whitening_.apply(col, own_.all(), own);
        image = diagonal.asDiagonal() * own;
      }
      const Index width = std::min(kTile, landmarks_.size() - col);
      sum.set_tiles(first, col, image.leftCols(width), own.leftCols(width));
    }
  }

 private:
  const Gram& landmarks_;
  const Whitening& whitening_;
  const Gram::Rows& rows_;
  const LossOperator& M_;
  RunTiles own_;
  RunTiles neighbors_;
  Matrix image_;
};

}  // namespace

NystromSum nystrom_sum(const Gram& landmarks, const MatrixView& R, const Gram::Rows& rows,
                       const LossOperator& M, const MatrixView& C) {
  constexpr Index kRun = LowerSum::kRun;
  const Index m = landmarks.size();
  const Whitening whitening(R);
  Indices order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (M.lambda3() > 0) order = clustered_order(M.graph(), kRun);

  NystromSum result;
  {  // the sum's memory is free again before the solves
    LowerSum sum(m, C.cols());
    std::vector<RunPacker> packers(thread_count(), {landmarks, whitening, rows, M});
    for (Index top = 0; top < rows.size(); top += sum.capacity()) {
      const Index height = std::min(sum.capacity(), rows.size() - top);
      parallel_for(ceil_div(height, kRun), volume(100, height, m), [&](Index run, int thread) {
        const Index first = run * kRun;
        const auto members =
            std::span<const Index>(order).subspan(top + first, std::min(kRun, height - first));
        packers[thread].pack(members, sum, first);
        sum.set_extra(first, C(members, Eigen::all));
      });
      sum.add_block(height);
      poll(height);
    }
    result = {sum.square(), sum.extra()};
  }
  whitening.finish(result.projected);
  whitening.finish(result.square);
  result.square.transposeInPlace();
  whitening.finish(result.square);
  return result;
}

}  // namespace mtritc
