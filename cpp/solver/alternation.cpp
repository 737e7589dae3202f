#include "solver/alternation.hpp"

#include <utility>

#include "common/monitor.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

// A direction is on its way to zero once it pays less than a share of its column's cost, and has
// shrunk to a share of its plain fit. One that survives under λ2 pays at least ⅔. Under the
// Frobenius penalty alone, a survivor may barely pay, and be very small.
struct Vanishing {
  double paid;
  double shrunk;
};
constexpr Vanishing kSparseVanishing{0.4, 0.1};
constexpr Vanishing kFrobeniusVanishing{0.999, 1e-4};

// Momentum starts when a step is more than this share of the one before.
constexpr double kSlowRate = 0.6;

// After this many rounds without a restart, the steps' ratio no longer tells what is left.
constexpr Index kLongMomentum = 5;

// An extrapolated U whose squared singular values span more than this has lost a direction.
constexpr double kLostRank = 1e-12;

// What is left of the way is taken as at most this many times the last step.
constexpr double kMostStepsLeft = 20;

// A trial is hopeless if its rival is more than this many rounds of its present gain away.
constexpr double kHopelessRounds = 200;

double relative_change(const Matrix& from, const Matrix& to) {
  return to.size() == 0 ? 0 : (to - from).norm() / std::max(to.norm(), 1e-150);
}

}  // namespace

Alternation::Alternation(const Reduced& problem, const Penalty& penalty, Matrix U)
    : problem_(&problem), penalty_(penalty) {
  move_to(std::move(U));
}

void Alternation::move_to(Matrix U) {
  U_ = std::move(U);
  Z_ = solve_latent(*problem_, U_, penalty_.lambda1);
  moments_ = moments_of(*problem_, Z_);
  objective_ = mtritc::objective(problem_->total, moments_, U_, penalty_);
}

Vector Alternation::gains() const { return moments_.cross.cwiseProduct(U_).colwise().sum(); }

void Alternation::drop_vanishing() {
  const Vector lengths = column_lengths(U_);
  const Vector gain = gains();
  Indices alive;
  for (Index j = 0; j < rank(); ++j) {
    const double kept = lengths[j] * lengths[j] * moments_.loss(j, j);
    const auto [paid, shrunk] = penalty_.lambda2 > 0 ? kSparseVanishing : kFrobeniusVanishing;
    if (gain[j] > paid * penalty_.cost(lengths[j]) || kept > shrunk * gain[j]) alive.push_back(j);
  }
  if (std::ssize(alive) == rank()) return;
  U_ = Matrix(U_(Eigen::all, alive));
  Z_ = Matrix(Z_(Eigen::all, alive));
  moments_ = {moments_.cross(Eigen::all, alive), moments_.loss(alive, alive),
              moments_.norm(alive, alive)};
  objective_ = mtritc::objective(problem_->total, moments_, U_, penalty_);
}

Round Alternation::take_round() {
  if (!penalty_.learns_structure()) return {objective_, 0, 0};
  if (!history_.empty()) drop_vanishing();
  if (rank() == 0) return {objective_, 0, 0};

  const Vector weights = column_lengths(U_).unaryExpr([&](double t) { return penalty_.weight(t); });
  const Matrix stepped = solve_structure(moments_, weights);
  const double structure_step = relative_change(U_, stepped);
  auto [U, mixing, rotation] = rebalance(moments_, stepped, penalty_);
  const Matrix rebalanced = product(Z_, mixing);

  const Index rounds = std::ssize(history_);
  const bool slow =
      rounds > 2 && history_[rounds - 1].latent_step > kSlowRate * history_[rounds - 2].latent_step;
  if ((slow || momentum_rounds_ > 0) && previous_.cols() == rank() && U.cols() == rank()) {
    const Matrix velocity = U - product(previous_, rotation);
    const double before = objective_;
    if (velocity.cwiseProduct(U - product(U_, rotation)).sum() > 0) {
      const auto k = static_cast<double>(++momentum_rounds_);
      slow_valley_ = slow_valley_ || momentum_rounds_ > kLongMomentum;
      const Matrix ahead = U + (k + 1) / (k + 4) * velocity;  // Nesterov's weights
      const auto [squares, turn] = symmetric_eigen(inner(ahead, ahead));
      if (squares.minCoeff() > kLostRank * squares[0]) {
        move_to(product(ahead, turn));
        previous_ = product(U, turn);
        if (objective_ <= before) {
          return {objective_, structure_step, relative_change(product(rebalanced, turn), Z_)};
        }
      }
    }
  }
  momentum_rounds_ = 0;
  previous_ = U;
  move_to(std::move(U));
  return {objective_, structure_step, relative_change(rebalanced, Z_)};
}

bool Alternation::converge(double tolerance, Index max_rounds, double stall, double rival) {
  while (true) {
    // The steps shrink geometrically, so what is left is their sum.
    const Index rounds = std::ssize(history_);
    if (rounds > 0) {
      const double step = history_.back().latent_step;
      const double rate = rounds > 1 && !slow_valley_ ? step / history_[rounds - 2].latent_step : 1;
      if (step == 0 || step <= tolerance * std::clamp(1 - rate, 1 / kMostStepsLeft, 1.0))
        return true;
    }
    if (momentum_rounds_ >= kLongMomentum &&
        history_[rounds - kLongMomentum].objective - objective_ < stall)
      return true;
    if (rounds > 1 &&
        objective_ - rival > kHopelessRounds * (history_[rounds - 2].objective - objective_))
      return true;
    if (rounds >= max_rounds) return false;
    history_.push_back(take_round());
    poll();
  }
}

void Alternation::adopt(Alternation other) {
  std::erase_if(other.history_, [&](const Round& round) { return round.objective > objective_; });
  other.history_.insert(other.history_.begin(), history_.begin(), history_.end());
  *this = std::move(other);
}

}  // namespace mtritc
