#pragma once

#include <random>

#include "common/matrix.hpp"

namespace mtritc {

using Random = std::mt19937_64;

/// Entries uniform on [-1, 1). The standard distributions differ between libraries; this does not.
inline Matrix random_matrix(Index rows, Index cols, Random& random) {
  Matrix result(rows, cols);
  for (Index i = 0; i < result.size(); ++i) {
    result.data()[i] = static_cast<double>(random() >> 11U) * 0x1p-52 - 1.0;
  }
  return result;
}

}  // namespace mtritc
