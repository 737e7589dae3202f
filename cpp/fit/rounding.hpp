#pragma once

#include "bases/subspace.hpp"
#include "fit/convergence.hpp"

namespace mtritc {

/// Less rounding than this, in units of the tolerance, needs no product with the exact K.
constexpr double kHarmlessRounding = 0.2;

/// The error that is left by taking `images` for K times the `solutions` of `systems`, in their
/// residuals or in the ridges. It is measured against the exact K on a sample of the rows.
double rounding_error(const Path& path, const RidgeSystems& systems, const Matrix& solutions,
                      const Matrix& images);

/// Watches what a K in float32 does to Davidson's method, and refines the basis when that matters.
class RoundingWatch {
 public:
  enum class Finding : std::uint8_t { bearable, refined, too_coarse };

  RoundingWatch(const Path& path, Subspace& basis) : path_(path), basis_(basis) {}

  /// Takes what is left before each step, the weakest penalty's U, and if the ridges are steady.
  Finding review(const Task& task, const Matrix& U, bool steady);

 private:
  const Path& path_;
  Subspace& basis_;
  double next_look_ = std::numeric_limits<double>::infinity();  // the error at which to measure
};

}  // namespace mtritc
