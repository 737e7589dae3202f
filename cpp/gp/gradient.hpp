#pragma once

#include "gp/slopes.hpp"

namespace mtritc::gp {

/// Derivatives by the logarithms of a kernel's numbers, and by the features of its rows.
struct KernelGradient : ProfileGradient {
  std::vector<Vector> scales;  ///< for each factor; a tied one's is part of its first's
  Matrix features;             ///< shaped like the rows, or empty if it was not asked for
};

/// Writes a tile of a symmetric W, with row_panel ≥ panel and zeros past its edges. Entries above
/// the diagonal are not read.
using LowerTiles = std::function<void(Index row_panel, Index panel, double* out)>;

/// The gradient of Σᵢⱼ Wᵢⱼ k(zᵢ, zⱼ), in one pass over the tiles of a triangle. Z holds the centres
/// of `gram`. The result has the same bits on any number of threads.
KernelGradient kernel_gradient(const Gram& gram, const Ties& ties, const MatrixView& Z,
                               const LowerTiles& W, bool by_features);

/// The gradient of x ↦ Σᵢ k(x, zᵢ) coefᵢ at each row of X, as (rows · outputs) × features.
Matrix expansion_gradient(const Gram& gram, const MatrixView& Z, const MatrixView& coef,
                          const MatrixView& X);

}  // namespace mtritc::gp
