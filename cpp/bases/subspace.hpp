#pragma once

#include "bases/reduced.hpp"
#include "common/buffer.hpp"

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

  [[nodiscard]] virtual Index size() const = 0;

  /// Adds the `corrections` of some b, and the `residuals` of others as a Krylov step would. Either
  /// may have no columns. Returns false if rounding leaves it unable to grow.
  virtual bool extend(const Matrix& corrections, const Residuals& residuals) = 0;

  /// As of the last `extend`.
  [[nodiscard]] virtual const Reduced& problem() const = 0;

  /// What was added to every ridge, to make up for rounding that left the stored K indefinite.
  [[nodiscard]] virtual double shift() const { return 0; }

  /// The b of each system.
  [[nodiscard]] virtual Matrix solutions(const RidgeSystems& systems) const = 0;

  /// As far as the stored K shows them.
  [[nodiscard]] virtual Residuals residuals(const RidgeSystems& systems) const = 0;

  /// Iterative refinement. Given the residuals under the exact K, of systems with orthogonal
  /// directions, it makes up for the stored K's rounding in them. Returns false if it cannot.
  virtual bool refine(const RidgeSystems& /*systems*/, const Matrix& /*exact_residuals*/) {
    return false;
  }
};

/// A tall matrix that grows by columns.
class GrowingColumns {
 public:
  explicit GrowingColumns(Index rows) : rows_(rows) {}

  void append(const MatrixView& block);

  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> view() const {
    return {data_.data(), rows_, cols_, Eigen::OuterStride<>(capacity_)};
  }

 private:
  Index rows_;
  Index cols_ = 0;
  Index capacity_ = 0;
  Buffer<double> data_;
};

/// The S for which Sᵀ gram S = I, without the directions whose eigenvalues are below `floor`.
Matrix whitening(const Matrix& gram, double floor);

/// Adds the columns `right` to a square matrix, and the rows `below`, which lack the new corner.
void add_border(Matrix& square, const Matrix& right, const Matrix& below);

}  // namespace mtritc
