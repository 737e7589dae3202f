#include "fit/rounding.hpp"

#include "fit/accuracy.hpp"
#include "kernels/evaluate.hpp"
#include "linalg/products.hpp"
#include "linalg/statistics.hpp"

namespace mtritc {
namespace {

// One row in this many shows the size of the rounding to about a tenth, within these bounds.
constexpr Index kRowsASample = 24;
constexpr Index kLeastSample = 64;
constexpr Index kMostSample = 192;

// Rounding moves bᵀKb by a sum of terms of random sign, which stays within this many deviations.
constexpr double kSureDeviations = 4;

// It is first measured when the ridges are steady. It can grow by this ratio until the error has
// fallen to kSecondLook.
constexpr double kLaterGrowth = 3;
constexpr double kSecondLook = 1000;

// It is refined away once the error is within this many times its size, when what the solutions
// will yet change by is too little to be rounded much. Where the two multiply to more than
// kLeavesRounding, it is measured once more near the end.
constexpr double kRefineWithin = 50;
constexpr double kLeavesRounding = 1e4;
constexpr double kLastLook = 20;

// With more than this, the steps would stall before they were near enough to refine.
constexpr double kMostRounding = 60;

// Ridges that are not steady may yet rise, but they mean nothing below this many times the lift.
constexpr double kClearOfLift = 10;

}  // namespace

double rounding_error(const Path& path, const RidgeSystems& systems, const Matrix& solutions,
                      const Matrix& images) {
  if (systems.size() == 0) return 0;
  // Large rows have the most rounding, so the sample has all sizes, from the largest down.
  const Vector& weights = path.M.diagonal();
  const Indices by_size = descending(path.K.diagonal().cwiseProduct(weights));
  const Index count = std::clamp(weights.size() / kRowsASample, kLeastSample, kMostSample);
  Indices sample = spread_rows(weights.size(), std::min(weights.size(), count));
  for (Index& row : sample) row = by_size[row];
  const Matrix defects =
      weights(sample).cwiseSqrt().asDiagonal() *
      (Expansion(path.K.gram(), solutions).at_centers(sample) - images(sample, Eigen::all));
  const Matrix mean_squares = inner(defects, defects) / static_cast<double>(sample.size());
  const double in_residuals =
      kRoundingHarm * prediction_error(path, systems, volume(weights.size()) * mean_squares);

  // A ridge goes as the squared norm bᵀKb to the power −⅔.
  if (!path.penalties[path.weakest].learns_structure()) return in_residuals;
  const Vector sizes = column_lengths(weights.cwiseSqrt().cwiseInverse().asDiagonal() * solutions);
  const Vector moves = kSureDeviations * sizes.cwiseProduct(mean_squares.diagonal().cwiseSqrt());
  const Vector norms = inner(solutions, images).diagonal().cwiseAbs().cwiseMax(1e-300);
  const double imbalance = 2.0 / 3 * moves.cwiseQuotient(norms).maxCoeff();
  // It is harmless for as long as `verify` would not call it a bias.
  return std::max(in_residuals,
                  kHarmlessRounding * kImbalanceHarm * imbalance / path.options.tolerance);
}

RoundingWatch::Finding RoundingWatch::review(const Task& task, const Matrix& U, bool steady) {
  if (path_.K.stored().precision() == Precision::float64) return Finding::bearable;
  // A lift is an error of the ridges, which no step and no refinement can mend.
  if (basis_.lift() > (steady ? path_.options.tolerance : 1 / kClearOfLift) * task.weakest) {
    return Finding::too_coarse;
  }
  const bool late = task.error < kSecondLook;
  if (path_.penalties.size() > 1 || task.error > next_look_ || !(steady || late)) {
    return Finding::bearable;
  }

  const RidgeSystems systems = systems_of(U, path_.penalties[0]);
  const Matrix solutions = basis_.solutions(systems);
  const double rounding = rounding_error(path_, systems, solutions, basis_.images(systems));
  if (!(rounding < kMostRounding)) return Finding::too_coarse;
  if (rounding < kHarmlessRounding) {
    next_look_ = late || kLaterGrowth * rounding < kHarmlessRounding ? 0 : kSecondLook;
    return Finding::bearable;
  }
  next_look_ = kRefineWithin * rounding;
  if (task.error > next_look_) return Finding::bearable;

  next_look_ = rounding * task.error > kLeavesRounding && task.error > kLastLook ? kLastLook : 0;
  const bool refined = basis_.refine(systems, path_.K.exact_product(solutions));
  return refined ? Finding::refined : Finding::too_coarse;
}

}  // namespace mtritc
