#pragma once

#include <optional>

#include "common/random.hpp"
#include "graphs/graph.hpp"

namespace mtritc {

/// M is not positive definite, so the objective has no minimum.
class IndefiniteLoss : public std::invalid_argument {
 public:
  IndefiniteLoss();
};

/// V ↦ M V for M = diag(weights) + λ3 L0 + λ4 L1, the quadratic part of the loss in eq. (16).
/// It is held as a diagonal, minus a sparse matrix, minus a thin product.
class LossOperator {
 public:
  /// Borrows `graph`. The weights are positive. Throws IndefiniteLoss, which only the cosine target
  /// graph can cause. With `totals`, these rows are one partition, and only the parts are of use.
  LossOperator(Vector weights, const Graph& graph, double lambda3, const MatrixView& Y,
               TargetGraph target_graph, double lambda4,
               const std::optional<TargetTotals>& totals = {});

  [[nodiscard]] Index size() const { return weights_.size(); }
  [[nodiscard]] const Vector& weights() const { return weights_; }

  /// The weights plus both graphs' degrees.
  [[nodiscard]] const Vector& diagonal() const { return diagonal_; }

  /// Neither graph takes part.
  [[nodiscard]] bool is_diagonal() const { return lambda3_ == 0 && factor_.cols() == 0; }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] double lambda3() const { return lambda3_; }

  /// λ4 S1 is this times its transpose.
  [[nodiscard]] const Matrix& target_factor() const { return factor_; }

  [[nodiscard]] Matrix apply(const MatrixView& V) const;

  /// M⁻¹ B by conjugate gradients, to a relative residual of `tolerance` in each column.
  [[nodiscard]] Matrix solve(const MatrixView& B, double tolerance) const;

 private:
  Vector weights_;
  const Graph& graph_;
  double lambda3_;
  Matrix factor_;
  Vector diagonal_;
};

}  // namespace mtritc
