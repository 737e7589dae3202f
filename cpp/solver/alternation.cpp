#include "solver/alternation.hpp"

#include <utility>

#include "common/monitor.hpp"
#include "linalg/products.hpp"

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

Round Alternation::take_round() {
  // A direction that does a thousandth of what it costs is on its way to zero, and ever faster.
  const Vector lengths = column_lengths(U_);
  const Vector gain = gains();
  Indices alive;
  for (Index j = 0; j < rank(); ++j) {
    if (gain[j] > 1e-3 * penalty_.cost(lengths[j])) alive.push_back(j);
  }
  const bool any_dropped = std::ssize(alive) < rank();
  if (!penalty_.learns_structure() || rank() == 0) return {objective_, 0, 0};
  if (any_dropped && !history_.empty()) {
    move_to(U_(Eigen::all, alive));
    return take_round();
  }

  const Matrix stepped =
      solve_structure(moments_, lengths.unaryExpr([&](double t) { return penalty_.weight(t); }));
  const double structure_step = relative_change(U_, stepped);
  auto [U, mixing] = rebalance(moments_, stepped, penalty_);
  const Matrix rebalanced = product(Z_, mixing);
  move_to(std::move(U));
  return {objective_, structure_step, relative_change(rebalanced, Z_)};
}

bool Alternation::converge(double tolerance, Index max_rounds) {
  while (true) {
    // The steps shrink geometrically, so what is left is their sum.
    const Index rounds = std::ssize(history_);
    if (rounds > 0) {
      const double step = history_.back().latent_step;
      const double rate = rounds > 1 ? step / history_[rounds - 2].latent_step : 1;
      if (step == 0 || step <= tolerance * std::clamp(1 - rate, 0.02, 1.0)) return true;
    }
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
