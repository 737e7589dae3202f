#include "solver/rank_search.hpp"

#include "solver/moves.hpp"

namespace mtritc {
namespace {

constexpr Index kManyTargets = 96;  // above this, a search does not start from every direction

// Among scores of nearly equal directions, a move takes many rounds and gains very little. So
// they end after this many rounds, each counted by its size. With 16 targets they hardly ever get
// that far.
constexpr Index kMoveWork = 400'000;

// With many targets, the first directions are sought at this multiple of the start's ridge, which
// is nearer to where the leading ones end.
constexpr double kFirstRidge = 100;

// Moves are compared at this tolerance on Z. The objective's error is about its square, so a move
// must gain kMargin of the objective, and more than the rounding of the total.
constexpr double kRough = 2e-3;
constexpr double kMargin = 2e-6;
constexpr double kTotalRounding = 1e-13;

// Distinct minima predict differently however close their objectives are. Within this
// many margins of each other, both are converged in full before one is chosen.
constexpr double kCloseCall = 10;

// The objective is smooth in a high rank, so a move first takes one direction for this many.
constexpr Index kRankAStride = 12;

// Two rough runs to one minimum leave each column's length within this share.
constexpr double kSameLength = 0.1;

bool distinct(const Alternation& a, const Alternation& b) {
  if (a.rank() != b.rank()) return true;
  const Vector ratios = column_lengths(a.U()).cwiseQuotient(column_lengths(b.U()));
  return ((ratios.array() - 1).abs() > kSameLength).any();
}

/// The lowest minimum that the moves lead to, roughly converged.
Alternation search_ranks(const Reduced& problem, const Penalty& penalty,
                         const SearchOptions& options) {
  const Index targets = problem.R.cols();
  const Moves moves(problem, penalty, options.start_norm);
  const double length = penalty.length(options.start_norm);
  const auto start = [&]() -> Matrix {
    if (options.guess && options.guess->is_start) return options.guess->U;
    if (targets > kManyTargets) return moves.promising(kFirstRidge * penalty.ridge(length));
    return length * Matrix::Identity(targets, targets);
  };
  Alternation state(problem, penalty, start());

  const double rough = std::max(options.tolerance, kRough);
  if (state.rank() > options.max_rank) {
    state.converge(rough, options.max_rounds);
    state = Alternation(problem, penalty, moves.strongest(state, options.max_rank));
  }
  const auto margin_at = [&](double tolerance) {
    const double share = kMargin * (tolerance / kRough) * (tolerance / kRough);
    return share * std::abs(state.objective()) + kTotalRounding * problem.total;
  };
  const auto margin = [&] { return margin_at(kRough); };
  Index work = 0;
  const auto improves = [&](const std::optional<Matrix>& U) {
    if (!U) return false;
    Alternation trial(problem, penalty, *U);
    trial.converge(rough, options.max_rounds - std::ssize(state.history()), margin(),
                   state.objective());
    work += std::ssize(trial.history()) * trial.rank() * std::max(trial.rank(), targets / 4);
    double needed = margin();
    if (options.tolerance < rough && distinct(trial, state) &&
        std::abs(trial.objective() - state.objective()) < kCloseCall * margin()) {
      state.converge(options.tolerance, options.max_rounds);
      trial.converge(options.tolerance, options.max_rounds - std::ssize(state.history()));
      needed = margin_at(options.tolerance);
    }
    if (!(trial.objective() < state.objective() - needed)) return false;
    state.adopt(std::move(trial));
    return true;
  };
  if (options.guess && !options.guess->is_start &&
      state.converge(rough, options.max_rounds, margin())) {
    improves(options.guess->U);
  }
  Index stride = 0;
  while (state.converge(rough, options.max_rounds, margin()) &&
         std::ssize(state.history()) < options.max_rounds) {
    if (improves(moves.retune(state))) continue;
    if (work >= kMoveWork) break;
    if (stride == 0) stride = std::max<Index>(1, state.rank() / kRankAStride);
    if (improves(moves.drop(state, stride)) ||
        improves(moves.add(state, std::min(stride, options.max_rank), options.max_rank)))
      continue;
    if (stride == 1) break;
    stride /= 2;
  }
  return state;
}

}  // namespace

Minimum minimize(const Reduced& problem, const Penalty& penalty, const SearchOptions& options) {
  const Index targets = problem.R.cols();
  Alternation state = options.start != nullptr ? Alternation(problem, penalty, *options.start)
                      : penalty.learns_structure()
                          ? search_ranks(problem, penalty, options)
                          : Alternation(problem, penalty, Matrix::Identity(targets, targets));
  const bool converged = state.converge(options.tolerance, options.max_rounds);
  return {std::move(state), converged};
}

}  // namespace mtritc
