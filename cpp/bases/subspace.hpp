#pragma once

#include "bases/reduced.hpp"
#include "linalg/bordered_reduction.hpp"

namespace mtritc {

/// The systems (M K + ridges[j] · I) bⱼ = diag(weights) Y dⱼ, for unit directions dⱼ among the
/// targets. A fit whose U has orthogonal columns is one such system for each column.
struct RidgeSystems {
  Matrix directions;  ///< Q × k
  Vector ridges;

  [[nodiscard]] Index size() const { return ridges.size(); }
  [[nodiscard]] RidgeSystems part(Index first, Index count) const {
    return {directions.middleCols(first, count), ridges.segment(first, count)};
  }
};

/// All their systems, in order. There must be at least one part.
RidgeSystems joined(const std::vector<RidgeSystems>& parts);

/// A basis for Davidson's method. Where Lanczos must take K times its last block, this takes any
/// vectors, so they can be preconditioned residuals, and as few as are still needed.
class Subspace {
 public:
  /// The residuals of some systems, a column each.
  struct Residuals {
    Matrix plain;   ///< diag(weights) Y d − (M K + ridge · I) b
    Matrix scaled;  ///< M⁻¹ times that, or nearly: it is in the units of the targets
  };

  virtual ~Subspace() = default;

  [[nodiscard]] Index size() const { return projected_.size(); }

  /// Adds the `corrections` of some b, and the `residuals` of others as a Krylov step would. Either
  /// may have no columns. Returns false if rounding leaves it unable to grow.
  virtual bool extend(const Matrix& corrections, const Residuals& residuals) = 0;

  /// On the whole basis. Unless that is `reduced` already, it costs more than a step.
  [[nodiscard]] const Reduced& problem();
  [[nodiscard]] bool reduced() const { return projected_.reduced(); }

  /// What `problem` adds to K's diagonal, to make up for rounding that left it indefinite.
  [[nodiscard]] double lift() const { return projected_.lift(); }

  /// The b of each system.
  [[nodiscard]] virtual Matrix solutions(const RidgeSystems& systems) const = 0;

  /// K b for each system, and its residual, as far as the basis knows K.
  [[nodiscard]] virtual Matrix images(const RidgeSystems& systems) const = 0;
  [[nodiscard]] virtual Residuals residuals(const RidgeSystems& systems) const = 0;

  /// Iterative refinement: it takes the exact images of these systems in place of its own, so that
  /// rounding acts only on what their solutions change by. Returns false if it cannot.
  virtual bool refine(const RidgeSystems& /*systems*/, const Matrix& /*exact_images*/) {
    return false;
  }

 protected:
  /// Each solution's coordinates x solve (projected + ridge · I) x = right · direction.
  explicit Subspace(Index targets) : right_(0, targets), rotated_right_(0, targets) {}

  /// Adds columns to the projected matrix, and rows to the right-hand side.
  void grow(const MatrixView& columns, const MatrixView& rows);

  /// Adds half + halfᵀ to the projected matrix.
  void correct(const MatrixView& half);

  [[nodiscard]] const BorderedReduction& projected() const { return projected_; }
  [[nodiscard]] Matrix coordinates(const RidgeSystems& systems) const;

 private:
  /// The reduced problem, from the projected matrix and the right-hand side in tridiagonal form.
  [[nodiscard]] virtual Reduced as_problem(const Tridiagonal& T, const Matrix& right) const = 0;
  void rotate_right();

  BorderedReduction projected_;
  Matrix right_;
  Matrix rotated_right_;
  Reduced problem_;
};

/// The S for which Sᵀ gram S = I, without the directions whose eigenvalues are below `floor`.
Matrix whitening(const Matrix& gram, double floor);

}  // namespace mtritc
