#pragma once

#include "common/matrix.hpp"

namespace mtritc {

/// S0, eq. (12): rows are joined where either is among the other's neighbours.
/// Row i is joined to indices[offsets[i]] … indices[offsets[i + 1] − 1], in increasing order.
struct Graph {
  /// `neighbors` lists each row's neighbours. With no columns, the graph has no edges.
  explicit Graph(const Eigen::Ref<const IndexMatrix>& neighbors);

  [[nodiscard]] Index size() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] Vector degrees() const;

  Indices offsets;
  Indices indices;
};

enum class TargetGraph : std::uint8_t {
  shifted,  ///< weights (1 + cos) / 2N, which are never negative
  cosine,   ///< weights cos: eq. (14) to the letter
};

/// The thin factor E of the target graph, S1 = E Eᵀ, which is never formed.
/// Y holds some or all of its `rows` rows.
Matrix target_graph_factor(const MatrixView& Y, TargetGraph kind, Index rows);

/// What one partition of the rows must know of all of them, to have its part of the target graph.
struct TargetTotals {
  Index rows;
  Vector factor_sum;  ///< the sum of E's rows
};

}  // namespace mtritc
