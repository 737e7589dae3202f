#pragma once

#include "graphs/shortlists.hpp"
#include "kernels/gram.hpp"

namespace mtritc {

enum class Distance : std::uint8_t {
  value,    ///< the Gram's values are distances themselves
  induced,  ///< the Gram is a kernel, with squared distance k(x, x) + k(z, z) − 2 k(x, z)
};

/// Each centre's `count` nearest other centres, nearest first; fewer if there are not that many.
/// Distances that agree to 11 digits are ties, so that a change of units cannot reorder them, and
/// ties go to the lower index, so that the threads cannot.
IndexMatrix nearest_neighbors(const Gram& gram, Index count, Distance distance);

/// Nearly the same in O(N log N): the nearest among those that share a leaf in any of `trees`
/// random trees, each of which halves the centres by which of two is the nearer.
IndexMatrix approximate_neighbors(const Gram& gram, Index count, Distance distance, Index trees,
                                  std::uint64_t seed);

/// Offers every pair of centres to `lists`, where centre i goes by the number names[i].
void offer_all_pairs(const Gram& gram, Distance distance, std::span<const Index> names,
                     Shortlists& lists);

}  // namespace mtritc
