#include "graphs/clusters.hpp"

namespace mtritc {

// Each run is grown breadth first, over the rows that no run has taken.
Indices clustered_order(const Graph& graph, Index size) {
  Indices order;
  order.reserve(graph.size());
  std::vector<bool> taken(graph.size());
  const auto take = [&](Index row) {
    taken[row] = true;
    order.push_back(row);
  };
  for (Index seed = 0; seed < graph.size(); ++seed) {
    if (taken[seed]) continue;
    Index next = std::ssize(order);
    const Index end = round_up(next + 1, size);
    for (take(seed); next < std::ssize(order) && std::ssize(order) < end; ++next) {
      const Index row = order[next];
      for (Index e = graph.offsets[row]; e < graph.offsets[row + 1] && std::ssize(order) < end;
           ++e) {
        if (!taken[graph.indices[e]]) take(graph.indices[e]);
      }
    }
  }
  return order;
}

}  // namespace mtritc
