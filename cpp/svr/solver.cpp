#include "svr/solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/monitor.hpp"
#include "common/parallel.hpp"
#include "svr/block_solver.hpp"
#include "svr/pair_steps.hpp"
#include "svr/working_set.hpp"

namespace mtritc::svr {
namespace {

constexpr double kRoundingMargin = 0.9;  // on the tolerance, since a block's slopes are rounded

// A working set is solved until this share of the violation is left: the next one will differ.
constexpr double kReduction = 0.15;
// Where that is cheap, the last one is solved this much better than asked.
constexpr double kPolish = 30;
// Only the calling thread can be interrupted, so a round ends after this many rows × steps.
constexpr Index kRoundWork = 800'000'000;
constexpr Index kSmallestBlock = 64;

/// One round for one problem: moves β, and leaves the residual stale. Returns the pair steps taken.
Index solve_working_set(const KernelSource& K, Dual& dual, const Optimality& state, double tol,
                        Index limit, Index capacity) {
  const auto allowed = [&](Index rows) {
    return std::min(limit, kRoundWork / (rows + kStepOverhead));
  };
  tol *= kRoundingMargin;
  const Indices rows = working_set(dual, state, capacity);
  const Index count = std::ssize(rows);
  if (K.stored() && K.size() <= kLargestBlock && 2 * count >= K.size()) {  // no copy needed
    Dual copy = dual;
    const Index steps = solve_block(*K.stored(), copy, tol, tol / kPolish, allowed(K.size()));
    dual.beta = copy.beta;
    return steps;
  }
  Dual part = dual.subset(rows);
  const double rough = kReduction * state.violation();
  const double finer = rough > tol ? rough : tol / kPolish;
  const Index steps = solve_block(K.block(rows), part, std::max(tol, rough), finer, allowed(count));
  dual.beta(rows) = part.beta;
  return steps;
}

/// Ends a round in which β came from `before`, and Kβ grew by `fitted`. If the objective fell,
/// the working set's float32 matrix was too coarse: the round is undone, and this returns false.
bool accept_round(Dual& dual, const Vector& before, const Vector& fitted) {
  const Eigen::ArrayXd smooth = (dual.beta - before).cwiseProduct(dual.residual - fitted / 2);
  const Eigen::ArrayXd kinked = dual.epsilon * (dual.beta.cwiseAbs() - before.cwiseAbs());
  const double scale = dual.beta.cwiseAbs().dot(dual.residual.cwiseAbs());
  if ((smooth - kinked).sum() >= -1e-12 * scale) {
    dual.residual -= fitted;
    return true;
  }
  dual.beta = before;
  return false;
}

Index block_capacity(double bytes, Index problems) {
  const double each = bytes / static_cast<double>(std::min<Index>(problems, thread_count()));
  const auto side =
      static_cast<Index>(std::min<double>(std::sqrt(each / sizeof(float)), kLargestBlock));
  return std::max(side / HalfDistances::kPadding * HalfDistances::kPadding, kSmallestBlock);
}

}  // namespace

std::vector<SolverSummary> solve(const KernelSource& K, std::span<Dual> duals,
                                 const SolverOptions& options,
                                 std::vector<SolverSummary> summaries) {
  const Index limit = options.max_steps < 0 ? 10'000'000 + 1000 * K.size() : options.max_steps;
  const double rounding = K.rounding();
  summaries.resize(duals.size());
  for (SolverSummary& summary : summaries) summary.stop = Stop::precision_limit;
  Indices open(duals.size());
  std::iota(open.begin(), open.end(), 0);

  while (!open.empty()) {
    const Index count = std::ssize(open);
    const Index capacity = block_capacity(options.block_bytes / (K.exact() ? 2 : 1), count);
    Matrix before(count, K.size());
    for (Index k = 0; k < count; ++k) before.row(k) = duals[open[k]].beta;
    Matrix change = Matrix::Zero(count, K.size());
    parallel_for(count, volume(count, K.size(), K.size(), 10), [&](Index k, int) {
      Dual& dual = duals[open[k]];
      SolverSummary& summary = summaries[open[k]];
      const Optimality state(dual);
      const double noise =
          rounding * dual.beta.norm() + 1e-15 * (std::abs(state.intercept) + dual.epsilon);
      const double tol = std::max(options.tol, noise);
      if (state.violation() < tol) {
        if (state.violation() + noise < 2 * options.tol) summary.stop = Stop::converged;
      } else if (summary.steps >= limit) {
        summary.stop = Stop::iteration_limit;
      } else {
        summary.steps += solve_working_set(K, dual, state, tol, limit - summary.steps, capacity);
        change.row(k) = dual.beta - before.row(k).transpose();
      }
    });

    // A problem that did not move is solved, out of steps, or at the limit of its precision.
    Indices moved;
    for (Index k = 0; k < count; ++k) {
      if ((change.row(k).array() != 0).any()) moved.push_back(k);
    }
    if (moved.empty()) break;
    const Matrix fitted = K.product(change(moved, Eigen::all));
    Indices still_open;
    for (Index k = 0; k < fitted.rows(); ++k) {
      const Index problem = open[moved[k]];
      if (accept_round(duals[problem], before.row(moved[k]), fitted.row(k)))
        still_open.push_back(problem);
    }
    open = std::move(still_open);
    poll(1);
  }
  return summaries;
}

}  // namespace mtritc::svr
