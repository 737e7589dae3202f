#include "graphs/neighbors.hpp"

#include <bit>
#include <numeric>

#include "common/buffer.hpp"
#include "common/parallel.hpp"

namespace mtritc {
namespace {

double round_to_36_bits(double distance) {
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(distance) + 0x8000U) & ~0xFFFFULL);
}

/// Offers the pairs (row, first + c), for c < count ≤ 64, to both rows' lists.
void offer_pairs(Shortlists& lists, std::span<const Index> names, Index row, Index first,
                 const double* distances, Index count) {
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
    lists.offer(row, {distance, names[first + c]});
    lists.offer(first + c, {distance, names[row]});
  }
}

}  // namespace

void offer_all_pairs(const Gram& gram, Distance distance, std::span<const Index> names,
                     Shortlists& lists) {
  if (lists.length() == 0) return;
  const Index n = gram.size();
  const Vector diagonal = distance == Distance::induced ? gram.diagonal() : Vector();

  // Tiles near the diagonal come first: in sorted data they hold the neighbours.
  auto tiles = lower_tiles(gram.panels());
  std::ranges::stable_partition(tiles, [](auto tile) { return tile.first - tile.second < 2; });
  std::vector<Shortlists> others(thread_count() - 1, lists);
  constexpr Index kRun = 8;
  const double flops = volume(n, n, gram.entry_flops());
  parallel_for(ceil_div(std::ssize(tiles), kRun), flops, [&](Index run, int thread) {
    thread_local const Buffer<double> tile(kTile * kTile);
    Shortlists& own = thread == 0 ? lists : others[thread - 1];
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
          offer_pairs(own, names, row, left + c, &line[c], std::min<Index>(64, line.size() - c));
        }
      }
    }
  });

  parallel_ranges(n, 256, volume(100, n, lists.length(), others.size()),
                  [&](Index first, Index size) {
                    for (const Shortlists& other : others) {
                      for (Index row = first; row < first + size; ++row)
                        lists.offer(row, other.list(row));
                    }
                  });
}

IndexMatrix nearest_neighbors(const Gram& gram, Index count, Distance distance) {
  Indices names(gram.size());
  std::iota(names.begin(), names.end(), 0);
  Shortlists lists(gram.size(), count);
  offer_all_pairs(gram, distance, names, lists);
  return lists.names();
}

}  // namespace mtritc
