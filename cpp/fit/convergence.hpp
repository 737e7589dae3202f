// How many steps Davidson's method takes, by its task and its preconditioner.
#pragma once

#include "fit/path.hpp"

namespace mtritc {

/// From this multiple of the ridge unit, a few plain Krylov steps make real progress.
constexpr double kKrylovRidge = 0.03;

/// What is left for Davidson's method to do.
struct Task {
  double weakest = 0;  ///< of the ridges
  double strongest = 0;
  double error = 0;  ///< in units of the tolerance
  Index width = 0;   ///< of a step
  Index size = 0;    ///< of the basis so far
  double doubt = 1;  ///< the ratio by which the ridges may be out
};

/// The ridge at which one preconditioner best serves a task's.
double central_ridge(const Path& path, const Task& task);

/// A Preconditioner, as far as its cost and its use go. One with no rank is yet to be made.
struct FactorState {
  /// `factor`, which was made for `ridge`.
  static FactorState of(const Preconditioner& factor, double ridge) {
    return {ridge,         factor.remainder(), factor.rank(), factor.decay(), factor.precision(),
            factor.form(), factor.bytes()};
  }

  /// The same pivots, had they been drawn for another ridge.
  [[nodiscard]] FactorState at(double other) const {
    FactorState moved = *this;
    moved.ridge = other;
    moved.remainder = 1 + (remainder - 1) * ridge / other;
    return moved;
  }

  double ridge = 0;
  double remainder = 1;
  Index rank = 0;
  double decay = 0;
  Precision precision = Precision::float32;
  Form form = Form::triangular;
  double bytes = 0;
};

/// What it could become.
struct Aim {
  Index rank = 0;
  Form form = Form::triangular;
};

/// About how many steps a task takes, once the preconditioner has reached its aim.
double davidson_steps(const Path& path, const Task& task, const FactorState& factor, Aim aim);

}  // namespace mtritc
