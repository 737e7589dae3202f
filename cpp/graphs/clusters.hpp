#pragma once

#include "graphs/graph.hpp"

namespace mtritc {

/// All the rows, in an order in which each run of `size` has many of its edges among its own rows.
Indices clustered_order(const Graph& graph, Index size);

}  // namespace mtritc
