// The approximate neighbour search. Its leaves are large, because the exact search within one runs
// at the speed of a matrix product.
#include <array>
#include <numeric>

#include "common/buffer.hpp"
#include "common/parallel.hpp"
#include "common/random.hpp"
#include "graphs/neighbors.hpp"

namespace mtritc {
namespace {

// Leaves of this size cost about as much as the splits above them, and must dwarf a row's list.
constexpr Index kLeastLeaf = 16 * kTile;
constexpr Index kLeafOverNeighbors = 8;

/// Orders `node` so that its first half is the nearer to one random centre than to another.
/// For a distance and for a kernel alike, the difference of the two values tells.
void halve(const Gram& gram, std::span<Index> node, Random random) {
  const std::array ends{node[random() % node.size()], node[random() % node.size()]};
  const Gram::Rows poles = gram.centers().subset(ends);
  const Gram members = gram.subset(node);
  const Buffer<double> tile(4 * kTile);
  std::vector<std::pair<double, Index>> keyed(node.size());
  for (Index i = 0; i < std::ssize(node); ++i) {
    if (i % kTile == 0) members.tile(poles, 0, 2, i / kTile, tile.data());
    const double key = tile.data()[i % kTile] - tile.data()[kTile + i % kTile];
    keyed[i] = {std::isnan(key) ? 0 : key, node[i]};
  }
  std::ranges::nth_element(keyed, keyed.begin() + std::ssize(keyed) / 2);
  std::ranges::transform(keyed, node.begin(), &std::pair<double, Index>::second);
}

}  // namespace

IndexMatrix approximate_neighbors(const Gram& gram, Index count, Distance distance, Index trees,
                                  std::uint64_t seed) {
  require(trees > 0, "There must be at least one tree.");
  const Index n = gram.size();
  Shortlists lists(n, count);
  const Index leaf = std::max<Index>(kLeastLeaf, kLeafOverNeighbors * lists.length());
  Indices order(n);
  std::iota(order.begin(), order.end(), 0);
  Random random(seed);
  for (Index tree = 0; tree < trees; ++tree) {
    std::vector<std::span<Index>> nodes{order};
    while (std::ssize(nodes.back()) > leaf) {
      const std::uint64_t level_seed = random();
      std::vector<std::span<Index>> halves(2 * nodes.size());
      parallel_for(std::ssize(nodes), kLongFlops, [&](Index i, int) {
        halve(gram, nodes[i], Random(level_seed + i));
        halves[2 * i] = nodes[i].first(nodes[i].size() / 2);
        halves[2 * i + 1] = nodes[i].subspan(nodes[i].size() / 2);
      });
      nodes = std::move(halves);
    }
    parallel_for(std::ssize(nodes), kLongFlops, [&](Index i, int) {
      const std::span<const Index> names = nodes[i];
      Shortlists local(std::ssize(names), lists.length());
      for (Index row = 0; row < std::ssize(names); ++row) local.offer(row, lists.list(names[row]));
      offer_all_pairs(gram.subset(names), distance, names, local);
      for (Index row = 0; row < std::ssize(names); ++row) lists.offer(names[row], local.list(row));
    });
  }
  return lists.names();
}

}  // namespace mtritc
