#pragma once

#include "gp/factor.hpp"
#include "kernels/gram.hpp"

namespace mtritc::gp {

/// For each of a kernel's factors, in order, the first factor that shares its scales: often itself.
/// Factors that are tied in this way share a metric, and one gradient by it.
using Ties = Indices;

/// The kernel's factors, in order.
std::vector<const Factor*> factors_of(const Kernel& kernel);

/// Derivatives by logarithms.
struct ProfileGradient {
  Vector weights;  ///< one for each term
  Vector gammas;   ///< one for each factor
  Vector coef0s;
};

/// Differentiates one tile of a kernel matrix by each of its metrics. Every gradient starts here.
class TileSlopes {
 public:
  /// Takes the tile between `count` of `rows`, from `first`, and a panel of the centres, each entry
  /// times that of W. Adds the derivatives of its sum to `sums`.
  void compute(const Gram& gram, const Ties& ties, const Gram::Rows& rows, Index first, Index count,
               Index panel, const double* W, ProfileGradient& sums);

  /// W ∘ ∂k/∂metric for a factor that is tied to itself, with a row stride of kTile, and zero
  /// rows up to a multiple of 4.
  [[nodiscard]] double* by_metric(Index factor) const { return buffer(factor, kByMetric); }

 private:
  enum Role : std::uint8_t { kMetric, kByMetric, kValue, kSlope, kRoles };
  [[nodiscard]] double* buffer(Index factor, Role role) const {
    return scratch_.data() + (factor * kRoles + role) * kTileSize;
  }
  Scratch scratch_;
};

}  // namespace mtritc::gp
