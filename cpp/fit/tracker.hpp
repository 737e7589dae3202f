#pragma once

#include <map>

#include "bases/subspace.hpp"
#include "fit/path.hpp"

namespace mtritc {

/// The systems that a Subspace does not yet solve, the worst first.
struct Unsolved {
  Subspace::Residuals residuals;
  Vector ridges;
  Index width = 0;     ///< how many columns the next step should add
  double error = 0;    ///< the largest among the fits, in units of the tolerance
  double weakest = 0;  ///< the range of all the fits' ridges, solved or not
  double strongest = 0;
};

/// Follows the U of a few of a path's penalties while a Subspace grows. A rank search at each step
/// would cost more than the step, so each U takes only a few rounds from where it was.
class Tracker {
 public:
  /// For a subspace that overrates the directions that it has not solved, so that none is missed.
  static Tracker from_all_directions(const Path& path) { return {path, false}; }

  /// For one that underrates them. Directions join as they are seen to pay, and the best unused
  /// ones are solved too, as the guard vectors of a block eigensolver are.
  static Tracker from_no_direction(const Path& path) { return {path, true}; }

  /// Goes on from a rank search's fits, which have these errors: from the weakest penalty's, and
  /// from all that are not solved. If the errors are small enough to trust their U, it holds them
  /// still.
  void resume(const std::vector<Fit>& fits, const Vector& errors);

  /// The basis has changed under the U that it holds.
  void release() { holding_ = false; }

  [[nodiscard]] bool growing() const { return growing_; }
  [[nodiscard]] bool holding() const { return holding_; }
  [[nodiscard]] const Matrix& followed(Index penalty) const { return followed_.at(penalty); }

  /// For the next rank search, at the weakest penalty.
  [[nodiscard]] Guess guess() const { return {followed(path_.weakest), growing_}; }

  /// Moves each U towards its minimum on the basis, and finds what keeps it from the error `goal`.
  Unsolved advance(Subspace& basis, double goal);

 private:
  Tracker(const Path& path, bool growing);

  /// Returns the guards, as more columns for U.
  Matrix advance_one(const Reduced& problem, const Penalty& penalty, Matrix& U, bool guarded);

  const Path& path_;
  bool growing_;
  std::map<Index, Matrix> followed_;
  double error_ = std::numeric_limits<double>::infinity();  // at the last step
  double error_at_move_ = error_;                           // at the last step that moved U
  Index steps_ = 0;
  bool holding_ = false;
  bool filling_ = true;   // most of the last unused directions paid
  Index contenders_ = 0;  // how many of them came near to paying
};

}  // namespace mtritc
