// With U's columns orthogonal, the objective is a sum over directions. So a scan over ridges shows
// which changes of U could take an Alternation to a lower minimum.
#pragma once

#include <optional>

#include "solver/alternation.hpp"

namespace mtritc {

/// Each move is a new U, or nothing if it has no hope.
class Moves {
 public:
  /// Borrows `problem`. `start_norm` sets the weakest ridge of the scan.
  Moves(const Reduced& problem, const Penalty& penalty, double start_norm);

  /// Each direction at the best length on the whole scan, zero included.
  [[nodiscard]] std::optional<Matrix> retune(const Alternation& state) const;

  /// Without the `count` directions that do the least.
  [[nodiscard]] std::optional<Matrix> drop(const Alternation& state, Index count) const;

  /// With the best `count` unused directions, in place of the weakest if the rank is at its cap.
  [[nodiscard]] std::optional<Matrix> add(const Alternation& state, Index count,
                                          Index max_rank) const;

  /// The directions that pay, found a batch at a time from `ridge` on. With many targets, this is
  /// far cheaper than to start from them all.
  [[nodiscard]] Matrix promising(double ridge) const;

  /// The `count` directions that do the most.
  [[nodiscard]] Matrix strongest(const Alternation& state, Index count) const;

  /// Unused directions at their best lengths, in the order of their highest gain over cost.
  struct Offers {
    Matrix U;
    Vector ratios;
    double ridge = 0;  // at which the first has that ratio
    [[nodiscard]] Index count_above(double ratio) const { return (ratios.array() > ratio).count(); }
  };

  /// The best `count` directions that are orthogonal to U's columns.
  [[nodiscard]] Offers unused(const Matrix& U, Index count) const;

 private:
  [[nodiscard]] Offers offered(const Matrix& U, double ridge, Index count) const;

  /// The ridge of the shortest column, within the scan.
  [[nodiscard]] double last_ridge(const Matrix& U) const;

  /// Entry (i, j) is the gain of the unit direction j at ridge i.
  [[nodiscard]] Matrix scan(const MatrixView& directions) const;

  [[nodiscard]] Indices by_merit(const Alternation& state) const;

  const Reduced& problem_;
  Penalty penalty_;
  Vector ridges_, lengths_, costs_;
};

}  // namespace mtritc
