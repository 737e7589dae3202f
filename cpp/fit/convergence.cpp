#include "fit/convergence.hpp"

#include <cmath>

#include "common/parallel.hpp"

namespace mtritc {
namespace {

// All were fitted to runs on 4,500 and 9,000 rows of real and generated tables. A count can be out
// by a factor of two, but near the best rank the cost hardly changes with it.

// The steps from the start, which is this logarithm of the error away. A whole factor needs
// kStepsForOneRidge, times a power of the ridges' spread, and more once it is this root of a ratio
// from their centre.
constexpr double kWholeWay = 10;
constexpr double kStepsForOneRidge = 6;
constexpr double kRangeGrowth = 0.22;
constexpr double kOffAnyway = 1.2;

// Past this spread, it lends its first pivots to the strong ridges.
constexpr double kWidestSpread = 300;

// A partial one leaves a spectrum from 1 / remainder to about N / rank, and the steps go as the
// cube root of that range. In the low-rank form only the remainder's excess over 1 counts. In the
// other, the narrower the kernel, the more of it the pivots leave, and the more of that the
// neighbours take.
constexpr double kStepsForLowRank = 9.5;
constexpr double kLowRankGrowth = 0.06;
constexpr double kStepsForTriangular = 10.3;
constexpr double kLeastRemainder = 3;
constexpr double kNeighborsGain = 0.7;

// Those are for eight systems. More help one another, by this power of their number, up to a point.
constexpr Index kMostSystems = 16;
constexpr double kSystemsTimed = 8;
constexpr double kHelpOfSystems = 0.25;

// The fits of a path take turns in the block, so it needs this many times the steps.
constexpr double kTurnsOfAPath = 1.8;

// The remainder is taken to decay at least as fast as this.
constexpr double kLeastDecay = 0.7;

// The factor must still serve ridges up to this many times the weakest that Krylov steps help.
constexpr double kKrylovHelp = 5;

// The weakest ridge has the most error to lose, so the factor stays within this ratio of it.
constexpr double kFurthestFromWeakest = 15;

/// The ratio of the ridges that need the factor.
double served_spread(const Path& path, const Task& task) {
  const double served = std::max(task.weakest, kKrylovRidge * path.ridge_unit());
  return std::min(task.strongest, kKrylovHelp * served) / task.weakest;
}

/// The remainder's excess over 1 at the weakest ridge, once the factor has this rank.
double excess_at(const Task& task, const FactorState& factor, Index rank) {
  const double growth = factor.rank > 0 ? volume(rank) / volume(factor.rank) : 1;
  return (factor.at(task.weakest).remainder - 1) *
         std::pow(growth, -std::max(kLeastDecay, factor.decay));
}

/// The steps that even a perfect factor would take, and those for what a partial one lacks.
struct Steps {
  double for_ridges;
  double for_rank;
};

Steps low_rank_steps(const Path& path, const Task& task, const FactorState& factor, Index rank) {
  const double range = excess_at(task, factor, rank) * volume(path.Y.rows()) / volume(rank);
  const double growth = std::pow(task.strongest / task.weakest, kLowRankGrowth);
  return {kStepsForOneRidge, kStepsForLowRank * growth * std::cbrt(range)};
}

Steps triangular_steps(const Path& path, const Task& task, const FactorState& factor, Index rank) {
  const double excess = excess_at(task, factor, rank);
  const double centre = central_ridge(path, task);
  double off = task.doubt * std::max(centre / factor.ridge, factor.ridge / centre);
  if (rank < path.Y.rows()) off /= 1 + excess;  // the remainder hides an error of the ridge
  double spread = served_spread(path, task);
  if (rank == path.Y.rows()) spread = std::min(spread, kWidestSpread);
  const double growth = std::pow(spread, kRangeGrowth);

  const double unexplained = std::min(1.0, factor.at(path.ridge_unit()).remainder - 1);
  const double range = (kLeastRemainder + excess) * volume(path.Y.rows() - rank) / volume(rank);
  return {kStepsForOneRidge * growth * std::max(1.0, std::sqrt(off) / kOffAnyway),
          kStepsForTriangular * (1 - kNeighborsGain * std::sqrt(unexplained)) * std::cbrt(range)};
}

}  // namespace

double central_ridge(const Path& path, const Task& task) {
  return task.weakest * std::min(std::sqrt(served_spread(path, task)), kFurthestFromWeakest);
}

double davidson_steps(const Path& path, const Task& task, const FactorState& factor, Aim aim) {
  auto [for_ridges, for_rank] = aim.form == Form::low_rank
                                    ? low_rank_steps(path, task, factor, aim.rank)
                                    : triangular_steps(path, task, factor, aim.rank);
  const double systems = volume(std::min({task.width, path.Y.cols(), kMostSystems}));
  for_rank *= std::pow(kSystemsTimed / systems, kHelpOfSystems);
  const double share = std::max(0.0, std::log(task.error)) / kWholeWay;
  const double turns = path.penalties.size() > 1 ? kTurnsOfAPath : 1;
  return turns * share *
         std::cbrt(std::pow(for_ridges, 3) + std::pow(for_rank, 3));  // nearly the larger
}

}  // namespace mtritc
