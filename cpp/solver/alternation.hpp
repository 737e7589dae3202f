#pragma once

#include <limits>

#include "solver/steps.hpp"

namespace mtritc {

/// One round's objective, and the sizes of its U-step and A-step relative to U and A.
struct Round {
  double objective;
  double structure_step;
  double latent_step;
};

/// The paper's alternation on the reduced problem, with rebalancing between its two steps.
/// When it slows down, it takes Nesterov's momentum, with a restart whenever the objective rises.
/// Between rounds U has orthogonal columns, and Z is the A-step's answer for that U.
class Alternation {
 public:
  /// Borrows `problem`. U's columns must be orthogonal.
  Alternation(const Reduced& problem, const Penalty& penalty, Matrix U);

  /// Takes rounds until Z is within about `tolerance` of its limit, relatively, and returns false
  /// if the history reaches `max_rounds` first. A search may stop sooner: when four rounds of
  /// momentum gain less than `stall`, or when it is far too slow ever to get below the objective
  /// `rival`.
  bool converge(double tolerance, Index max_rounds, double stall = -1,
                double rival = std::numeric_limits<double>::infinity());

  /// Carries on from `other`, which has reached a lower objective, and keeps its rounds below ours.
  void adopt(Alternation other);

  [[nodiscard]] const Matrix& U() const { return U_; }
  [[nodiscard]] const Matrix& Z() const { return Z_; }
  [[nodiscard]] const Moments& moments() const { return moments_; }
  [[nodiscard]] Index rank() const { return U_.cols(); }
  [[nodiscard]] double objective() const { return objective_; }
  [[nodiscard]] const std::vector<Round>& history() const { return history_; }

  /// How much each direction lowers the objective, before its column of U is paid for.
  [[nodiscard]] Vector gains() const;

 private:
  void move_to(Matrix U);
  void drop_vanishing();
  Round take_round();

  const Reduced* problem_;
  Penalty penalty_;
  Matrix U_;
  Matrix Z_;
  Moments moments_;
  double objective_ = 0;
  std::vector<Round> history_;
  Matrix previous_;            // the last iterate before its extrapolation, or empty
  Index momentum_rounds_ = 0;  // since the last restart
  bool slow_valley_ =
      false;  // momentum has run long, so small steps do not mean that the end is near
};

}  // namespace mtritc
