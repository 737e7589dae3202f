#include "fit/costs.hpp"

#include <cmath>

#include "common/parallel.hpp"

namespace mtritc {
namespace {

// All were fitted to timings on two AVX-512 cores. A choice that they get wrong is between two
// routes of about the same cost.

// Reading a stored matrix takes as long as multiplying it by this many columns.
constexpr double kColumnsInARead = 6;

// What one operation costs in the band reduction, which is serial, and in applying its reflectors.
constexpr double kBulgeCost = 40;
constexpr double kReflectorCost = 8;

// A step's small products and copies, for each entry of its block.
constexpr double kBlockCost = 3000;

// A Cholesky factor reaches about four fifths of a product's speed.
constexpr double kFactorCost = 1.25;

// The factor must still serve ridges up to this many times the weakest that Krylov steps help.
constexpr double kKrylovHelp = 5;

// The weakest ridge has the most error to lose, so the factor stays within this ratio of it.
constexpr double kFurthestFromWeakest = 15;

double price(Precision precision) { return precision == Precision::float32 ? 1 : 2; }

/// Of a pass over K or over its factor.
double product_cost(double rows, Index width) {
  return 2 * rows * rows * (static_cast<double>(width) + kColumnsInARead);
}

}  // namespace

double lanczos_cost(const Path& path, double size, Index width, Precision precision) {
  const auto rows = static_cast<double>(path.Y.rows());
  const double steps = size / static_cast<double>(width);
  const double passes = steps * product_cost(rows, width) * (1 + size / rows);  // K, and W twice
  const double solutions = volume(path.penalties.size(), round_up(path.Y.cols(), 8));
  return price(precision) * passes + kBlockCost * rows * size +
         kBulgeCost * volume(6, size, size, width) +
         solutions * (kReflectorCost * 2 * size * size + 4 * rows * size);
}

double factor_cost(const Path& path, double ridge) {
  if (path.K.preconditioner(path.ridges_by_row(ridge)) != nullptr) return 0;
  const Precision precision = path.K.factor_precision(path.ridges_by_row(ridge));
  if (!path.K.has_room_for_factor(precision)) return std::numeric_limits<double>::infinity();
  const Index rows = path.Y.rows();
  return price(precision) * kFactorCost * volume(rows, rows, rows) / 3;
}

double davidson_step_cost(const Path& path, Index width) {
  constexpr double kBlockPasses = 4;  // its dense basis and its rounds cost more than Lanczos's
  const auto rows = static_cast<double>(path.Y.rows());
  const bool whole_path = path.penalties.size() > 1;  // in float64, and with several fits to follow
  const double passes = 2 * product_cost(rows, width);
  const double block = kBlockPasses * kBlockCost * volume(rows, width);
  return whole_path ? 2 * passes + 3 * block : price(path.K.stored().precision()) * passes + block;
}

// With only the factor, the steps would grow as the fourth root of the range of ridges. Plain
// Krylov steps for the strong ones slow that a little.
double davidson_steps(double weakest, double strongest) {
  constexpr double kStepsForOneRidge = 5.5;
  constexpr double kGrowth = 0.22;
  return kStepsForOneRidge * std::pow(strongest / weakest, kGrowth);
}

double central_ridge(const Path& path, double weakest, double strongest) {
  const double served = std::max(weakest, kKrylovRidge * path.ridge_unit());
  const double range = std::min(strongest, kKrylovHelp * served) / weakest;
  return weakest * std::min(std::sqrt(range), kFurthestFromWeakest);
}

}  // namespace mtritc
