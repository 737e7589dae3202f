#include "solver/alternation.hpp"

#include <utility>

#include "common/monitor.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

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

/// A direction that is shrunk to a tenth, and pays for little of its column, is on its way to zero.
void Alternation::drop_vanishing() {
  const Vector lengths = column_lengths(U_);
  const Vector gain = gains();
  Indices alive;
  for (Index j = 0; j < rank(); ++j) {
    const double kept = lengths[j] * lengths[j] * moments_.loss(j, j);
    const double share = penalty_.lambda2 > 0 ? 0.4 : 0.999;
    const double shrunk = penalty_.lambda2 > 0 ? 0.1 : 1e-4;
    if (gain[j] > share * penalty_.cost(lengths[j]) || kept > shrunk * gain[j]) alive.push_back(j);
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
      rounds > 2 && history_[rounds - 1].latent_step > 0.6 * history_[rounds - 2].latent_step;
  if ((slow || streak_ > 0) && behind_.cols() == rank() && U.cols() == rank()) {
    const Matrix velocity = U - product(behind_, rotation);
    const double before = objective_;
    if (velocity.cwiseProduct(U - product(U_, rotation)).sum() > 0) {
      const auto streak = static_cast<double>(++streak_);
      gathered_ = gathered_ || streak_ > 5;
      const Matrix ahead = U + (streak + 1) / (streak + 4) * velocity;
      const auto [squares, turn] = symmetric_eigen(inner(ahead, ahead));
      if (squares.minCoeff() > 1e-12 * squares[0]) {
        move_to(product(ahead, turn));
        behind_ = product(U, turn);
        if (objective_ <= before) {
          return {objective_, structure_step, relative_change(product(rebalanced, turn), Z_)};
        }
      }
    }
  }
  streak_ = 0;
  behind_ = U;
  move_to(std::move(U));
  return {objective_, structure_step, relative_change(rebalanced, Z_)};
}

bool Alternation::converge(double tolerance, Index max_rounds, double stall, double rival) {
  while (true) {
    // The steps shrink geometrically, so what is left is their sum.
    const Index rounds = std::ssize(history_);
    if (rounds > 0) {
      const double step = history_.back().latent_step;
      const double rate = rounds > 1 && !gathered_ ? step / history_[rounds - 2].latent_step : 1;
      if (step == 0 || step <= tolerance * std::clamp(1 - rate, 0.05, 1.0)) return true;
    }
    if (streak_ > 4 && history_[rounds - 5].objective - objective_ < stall) return true;
    if (rounds > 1 && objective_ - rival > 200 * (history_[rounds - 2].objective - objective_))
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
