#include "fit/tracker.hpp"

#include "fit/accuracy.hpp"
#include "linalg/products.hpp"
#include "linalg/statistics.hpp"
#include "solver/moves.hpp"

namespace mtritc {
namespace {

// A basis that serves two penalties whose ridges are this far apart nearly serves those between.
constexpr double kRidgeSpacing = 10;

// The rounds that U takes in a step, and how far below the last error they aim.
constexpr Index kRoundsAStep = 6;
constexpr double kAheadOfError = 0.02;
constexpr double kRoughestRounds = 0.3;

// Below these errors U is as good as final, and to move it within its own tolerance would only undo
// the solves. On a basis that spans Y, its error is of the order of the residuals' square.
constexpr double kSettled = 30;
constexpr double kSettledIfGrowing = 2;

// How many unused directions are looked at, while most of them pay, and after.
constexpr Index kFillingBatch = 32;
constexpr Index kGuards = 8;

// A guard could come to pay if it gains this share of its cost. Then it must be solved until its
// squared residual, which bounds the error of that gain, is this share of the cost.
constexpr double kContested = 0.4;
constexpr double kGuardResidual = 0.01;

// Until this many steps have solved guards, the basis may not have seen a direction that it lacks.
// After that, while no guard is near to paying, it looks for one as seldom.
constexpr Index kYoungSteps = 4;

// Blocks are whole vectors of this many columns.
constexpr Index kBlockStep = 8;

}  // namespace

Tracker::Tracker(const Path& path, bool growing) : path_(path), growing_(growing) {
  Vector ridges(path.penalties.size());
  for (Index i = 0; i < ridges.size(); ++i) ridges[i] = path.start_ridge(path.penalties[i]);
  const Index targets = path.Y.cols();
  double last = 0;
  for (const Index i : descending(-ridges)) {
    // The start's ridge goes as λ1^⅓ and a fit's as about λ1^½, so this errs towards fewer.
    if (last > 0 && ridges[i] < std::pow(kRidgeSpacing, 2.0 / 3) * last) continue;
    last = ridges[i];
    const double length = path.penalties[i].length(path.start_norm);
    followed_[i] =
        growing ? Matrix(targets, 0) : Matrix(length * Matrix::Identity(targets, targets));
  }
  if (path.start != nullptr) followed_[path.weakest] = *path.start;
}

void Tracker::resume(const std::vector<Fit>& fits, const Vector& errors) {
  for (Index i = 0; i < errors.size(); ++i) {
    if (i == path_.weakest || errors[i] > kErrorGoal) followed_[i] = fits[i].U;
  }
  holding_ = (errors.array() <= (growing_ ? kSettledIfGrowing : kSettled)).all();
}

Matrix Tracker::advance_one(const Reduced& problem, const Penalty& penalty, Matrix& U,
                            bool guarded) {
  Matrix guards(U.rows(), 0);
  const Index room = path_.options.max_rank - U.cols();
  const bool looking =
      filling_ || contenders_ > 0 || steps_ <= kYoungSteps || steps_ % kYoungSteps == 0;
  if (growing_ && looking && U.cols() < U.rows()) {
    const Moves moves(problem, penalty, path_.start_norm);
    const Moves::Offers offers =
        moves.unused(U, filling_ ? std::max(kFillingBatch, U.cols() / 2) : kGuards);
    const Index joining = std::clamp<Index>(room, 0, offers.count_above(1));
    U = side_by_side(U, offers.U.leftCols(joining));
    if (guarded) {
      guards = offers.U.middleCols(joining, std::min(kGuards, offers.U.cols() - joining));
      filling_ = 2 * joining >= offers.U.cols();
      contenders_ = offers.count_above(kContested);
    }
  }
  const double tolerance = path_.options.tolerance;
  Alternation state(problem, penalty, std::move(U));
  state.converge(std::clamp(kAheadOfError * error_ * tolerance,
                            std::min(path_.round_tolerance(), kRoughestRounds), kRoughestRounds),
                 kRoundsAStep);
  U = state.rank() > path_.options.max_rank
          ? Moves(problem, penalty, path_.start_norm).strongest(state, path_.options.max_rank)
          : state.U();
  return guards;
}

Unsolved Tracker::advance(Subspace& basis, double goal) {
  // Every fit's systems side by side, and then the guards, so that one pass finds all residuals.
  ++steps_;
  const bool moves = !holding_ && basis.reduced() && (growing_ || error_at_move_ > kSettled);
  std::vector<RidgeSystems> groups;
  RidgeSystems guards;
  for (auto& [index, U] : followed_) {
    const Penalty& penalty = path_.penalties[index];
    const Matrix unused = moves ? advance_one(basis.problem(), penalty, U, index == path_.weakest)
                                : Matrix(U.rows(), 0);
    groups.push_back(systems_of(U, penalty));
    if (index == path_.weakest) guards = systems_of(unused, penalty);
  }
  const RidgeSystems all = joined({joined(groups), guards});
  const Index used = all.size() - guards.size();
  if (all.size() == 0) return {};
  const Subspace::Residuals residuals = basis.residuals(all);

  Unsolved unsolved;
  Vector urgency = Vector::Zero(all.size());
  Index first = 0;
  Index widest = 0;
  for (const RidgeSystems& systems : groups) {
    const Index rank = systems.size();
    const Matrix gram =
        inner(residuals.plain.middleCols(first, rank), residuals.scaled.middleCols(first, rank));
    const double error = prediction_error(path_, systems, gram);
    if (!(error <= unsolved.error)) unsolved.error = error;
    for (Index j = 0; j < rank && error > goal; ++j) {
      // Errors add at worst, so a system with less than an equal share of the goal can rest.
      const double own = prediction_error(path_, systems.part(j, 1), gram.block(j, j, 1, 1));
      if (own * static_cast<double>(rank) > goal) urgency[first + j] = own;
    }
    first += rank;
    widest = std::max(widest, rank);
  }
  error_ = unsolved.error;
  if (moves || error_ > error_at_move_) error_at_move_ = error_;
  if (!std::isfinite(unsolved.error)) return unsolved;

  if (guards.size() > 0 && (contenders_ > 0 || steps_ <= kYoungSteps)) {
    const Penalty& penalty = path_.penalties[path_.weakest];
    const auto rough = [&](Index j) {
      const double square = residuals.plain.col(j).dot(residuals.scaled.col(j));
      return square > kGuardResidual * penalty.cost(std::sqrt(penalty.lambda1 / all.ridges[j]));
    };
    // The basis underrates a rough guard, so the one that seems best need not be.
    const Index watched = std::clamp<Index>(contenders_, 1, guards.size());
    for (Index j = used; j < used + watched; ++j) {
      if (rough(j)) urgency.tail(guards.size()).setConstant(std::numeric_limits<double>::min());
    }
  }
  Indices order = descending(urgency);
  order.resize((urgency.array() > 0).count());
  unsolved.residuals = {residuals.plain(Eigen::all, order), residuals.scaled(Eigen::all, order)};
  unsolved.ridges = all.ridges(order);
  unsolved.width = round_up(std::min(std::ssize(order), widest + guards.size()), kBlockStep);
  const auto ridges = all.ridges.head(used > 0 ? used : all.size());
  unsolved.weakest = ridges.minCoeff();
  unsolved.strongest = ridges.maxCoeff();
  return unsolved;
}

}  // namespace mtritc
