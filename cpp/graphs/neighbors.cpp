#include "graphs/neighbors.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "common/buffer.hpp"
#include "common/parallel.hpp"

namespace mtritc {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();

/// The best candidates that one thread has seen for each row, in order.
class Shortlists {
 public:
  struct Candidate {
    double distance = kFar;
    Index row = std::numeric_limits<Index>::max();
    bool operator<(const Candidate& other) const {
      return distance < other.distance || (distance == other.distance && row < other.row);
    }
  };

  Shortlists(Index rows, Index length)
      : length_(length), lists_(rows * length), reach_(round_up(rows, kTile), -kFar) {
    std::fill_n(reach_.begin(), rows, kFar);
  }

  [[nodiscard]] const Candidate* list(Index row) const { return &lists_[row * length_]; }

  /// No candidate further away than this can enter a row's list.
  [[nodiscard]] const double* reach(Index row) const { return &reach_[row]; }

  void offer(Index row, const Candidate& candidate) {
    Candidate* list = &lists_[row * length_];
    Index place = length_ - 1;
    if (!(candidate < list[place])) return;
    for (; place > 0 && candidate < list[place - 1]; --place) list[place] = list[place - 1];
    list[place] = candidate;
    reach_[row] = list[length_ - 1].distance * (1 + 1e-10);
  }

 private:
  Index length_;
  std::vector<Candidate> lists_;
  std::vector<double> reach_;
};

double round_to_36_bits(double distance) {
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(distance) + 0x8000U) & ~0xFFFFULL);
}

/// Offers the pairs (row, first + c), for c < count ≤ 64, to both rows' lists.
void offer_pairs(Shortlists& lists, Index row, Index first, const double* distances, Index count) {
  const double own_reach = *lists.reach(row);
  const double* reach = lists.reach(first);
  std::uint64_t near = 0;
#pragma omp simd reduction(| : near)
  for (Index c = 0; c < count; ++c) {
    const double limit = own_reach > reach[c] ? own_reach : reach[c];
    near |= static_cast<std::uint64_t>(distances[c] <= limit) << static_cast<std::uint64_t>(c);
  }
  for (; near != 0; near &= near - 1) {
    const Index c = std::countr_zero(near);
    const double distance = round_to_36_bits(distances[c]);
    lists.offer(row, {distance, first + c});
    lists.offer(first + c, {distance, row});
  }
}

}  // namespace

IndexMatrix nearest_neighbors(const Gram& gram, Index count, Distance distance) {
  const Index n = gram.size();
  count = std::clamp<Index>(count, 0, std::max<Index>(n - 1, 0));
  IndexMatrix result(n, count);
  if (count == 0) return result;
  const Vector diagonal = distance == Distance::induced ? gram.diagonal() : Vector();

  // Tiles near the diagonal come first: in sorted data they hold the neighbours.
  std::vector<Shortlists> lists(thread_count(), Shortlists(n, count));
  auto tiles = lower_tiles(gram.panels());
  std::ranges::stable_partition(tiles, [](auto tile) { return tile.first - tile.second < 2; });
  constexpr Index kRun = 8;
  const double flops = volume(n, n, gram.entry_flops());
  parallel_for(ceil_div(std::ssize(tiles), kRun), flops, [&](Index run, int thread) {
    thread_local const Buffer<double> tile(kTile * kTile);
    for (Index t = run * kRun; t < std::min((run + 1) * kRun, std::ssize(tiles)); ++t) {
      gram.square(tiles[t].first, tiles[t].second, tile.data());
      const Index top = tiles[t].first * kTile;
      const Index left = tiles[t].second * kTile;
      for (Index row = top; row < std::min(n, top + kTile); ++row) {
        Eigen::Map<Eigen::ArrayXd> line(tile.data() + (row - top) * kTile,
                                        std::min(kTile, row - left));
        if (distance == Distance::induced) {
          line = (diagonal[row] + diagonal.segment(left, line.size()).array() - 2 * line).max(0.0);
        }
        for (Index c = 0; c < line.size(); c += 64) {
          offer_pairs(lists[thread], row, left + c, &line[c], std::min<Index>(64, line.size() - c));
        }
      }
    }
  });

  parallel_ranges(n, 256, volume(100, n, count), [&](Index first, Index size) {
    for (Index row = first; row < first + size; ++row) {
      for (Index other = 1; other < std::ssize(lists); ++other) {
        for (Index k = 0; k < count; ++k) lists[0].offer(row, lists[other].list(row)[k]);
      }
      for (Index k = 0; k < count; ++k) result(row, k) = lists[0].list(row)[k].row;
    }
  });
  require(result.maxCoeff() < n, "Some distances between rows are not numbers.");
  return result;
}

}  // namespace mtritc
