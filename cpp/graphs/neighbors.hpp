#pragma once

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

}  // namespace mtritc
