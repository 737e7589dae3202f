#include "fit/costs.hpp"

#include <cmath>

#include "common/parallel.hpp"

namespace mtritc {
namespace {

// All were fitted to timings on two cores. A choice that they get wrong is between two routes of
// about the same cost.

// Reading a stored matrix takes as long as multiplying it by this many columns.
constexpr double kColumnsInARead = 3;

// What one operation costs in the band reduction, which is serial, and in applying its reflectors.
constexpr double kBulgeCost = 30;
constexpr double kReflectorCost = 8;

// A step's small products and copies, for each entry of its block. Davidson's cost more for each
// target, and have a part that does not depend on the rows.
constexpr double kLanczosBlockCost = 2000;
constexpr double kDavidsonBlockCost = 6500;
constexpr double kTargetCost = 140;
constexpr double kFixedStepCost = 3e7;

// Davidson's step also reads its basis five times in float64, and reduces it every few steps.
constexpr double kBasisPasses = 10;
constexpr double kReductionCost = 6;  // over the size cubed

// Beside a product with K: a solve with a whole factor, and the products that make the factor.
constexpr double kSolveCost = 1.25;
constexpr double kFactorCost = 1.1;

// For each entry of the factor: to scale, solve and move it, and then for the sparse inverse.
constexpr double kFactorEntryCost = 500;
constexpr double kFinishCost = 200;

// The low-rank form has a small factor for each shift. The ridges pass through a few more on their
// way, and only the weakest few need the full rank. Each costs kCapacitanceCost times the rank
// cubed, and all take about kLowRankBytes times its square.
constexpr double kPassingShifts = 2;
constexpr double kShiftsAtFullRank = 4;
constexpr double kCapacitanceCost = 1.1;
constexpr double kLowRankBytes = 48;

double price(Precision precision) { return precision == Precision::float32 ? 1 : 2; }

/// Of a pass over K.
double product_cost(double rows, Index width) {
  return 2 * rows * rows * (static_cast<double>(width) + kColumnsInARead);
}

/// How many small factors the low-rank form needs for a task's ridges.
double shifts_of(const Task& task) {
  return 1 + std::log(task.strongest / task.weakest) / std::log(Woodbury::kSpacing);
}

}  // namespace

double lanczos_cost(const Path& path, double size, Index width, Precision precision) {
  const auto rows = static_cast<double>(path.Y.rows());
  const double steps = size / static_cast<double>(width);
  const double passes = steps * product_cost(rows, width) * (1 + size / rows);  // K, and W twice
  const double solutions = volume(path.penalties.size(), round_up(path.Y.cols(), 8));
  return price(precision) * passes + kLanczosBlockCost * rows * size +
         kBulgeCost * volume(6, size, size, width) +
         solutions * (kReflectorCost * 2 * size * size + 4 * rows * size);
}

double kernel_cost(const Path& path) {
  return price(Precision::float64) *
         volume(path.Y.rows(), path.Y.rows(), path.K.gram().entry_flops()) / 2;
}

double factor_cost(const Path& path, const Task& task, const FactorState& factor, Aim aim) {
  if (aim.rank == factor.rank && aim.form == factor.form) return 0;
  const double rows = volume(path.Y.rows());
  const double rank = volume(aim.rank);
  const double entry = kFactorEntryCost + price(Precision::float64) * path.K.gram().entry_flops();
  const auto products = [&](double r) {
    return price(factor.precision) * kFactorCost * r * r * (rows - 2 * r / 3);
  };
  const auto up_to = [&](double r) { return products(r) + entry * r * (rows - r / 2); };
  const double growing =
      up_to(rank) - up_to(volume(factor.rank)) + kFinishCost * rank * (rows - rank);
  if (aim.form == Form::triangular) return growing;
  const double shifts = kPassingShifts + std::min(shifts_of(task), kShiftsAtFullRank);
  return growing + products(rank) + shifts * kCapacitanceCost * volume(rank, rank, rank);
}

double davidson_step_cost(const Path& path, Index width, Index rank, double size) {
  constexpr double kFitsOfAPath = 3;  // that are followed
  const double rows = volume(path.Y.rows());
  const double unfactored = 1 - volume(rank) / rows;
  const bool whole_path = path.penalties.size() > 1;
  const double passes = price(whole_path ? Precision::float64 : path.K.stored().precision()) +
                        kSolveCost * (1 - unfactored * unfactored);
  const double on_basis =
      (kDavidsonBlockCost + volume(kTargetCost, path.Y.cols())) * volume(rows, width) +
      kBasisPasses * product_cost(rows, width) * size / rows;
  return passes * product_cost(rows, width) + (whole_path ? kFitsOfAPath : 1) * on_basis +
         kFixedStepCost + kReductionCost * volume(size, size, size);
}

double davidson_cost(const Path& path, const Task& task, const FactorState& factor, Aim aim,
                     double pace) {
  constexpr double kMeanStep = 0.6;  // the steps cost on average what one this far along does
  const double steps = pace * davidson_steps(path, task, factor, aim);
  const double size = volume(task.size) + kMeanStep * steps * volume(task.width);
  double step = davidson_step_cost(path, task.width, aim.rank, size);
  if (aim.form == Form::low_rank) {
    step += shifts_of(task) * price(Precision::float64) * kSolveCost *
            product_cost(volume(aim.rank), SparseInverse::kColumnStep);
  }
  return factor_cost(path, task, factor, aim) + steps * step;
}

FactorPlan plan_factor(const Path& path, const Task& task, const FactorState& factor, double pace) {
  const Index rows = path.Y.rows();
  FactorPlan best;
  for (Index next = std::max(factor.rank, kTile); next < rows + kTile; next += kTile) {
    const Index rank = std::min(next, rows);
    // Past half the rows, half of the whole factor's cost is spent, and the rest saves the most.
    if (rank > factor.rank && 2 * rank > rows && rank < rows) continue;
    const double room = path.K.factor_bytes() - factor.bytes -
                        BlockCholesky::bytes(rows, factor.rank, rank, factor.precision);
    if (rank > factor.rank && room < 0) break;
    const bool low_rank = rank < rows && room > volume(kLowRankBytes, rank, rank);
    for (const Form form : {Form::triangular, Form::low_rank}) {
      if (form == Form::low_rank && !low_rank) continue;
      const double cost = davidson_cost(path, task, factor, {rank, form}, pace);
      if (cost < best.cost) best = {{rank, form}, cost};
    }
  }
  return best;
}

}  // namespace mtritc
