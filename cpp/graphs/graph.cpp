#include "graphs/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mtritc {

Graph::Graph(const Eigen::Ref<const IndexMatrix>& neighbors) : offsets(neighbors.rows() + 1, 0) {
  const Index n = neighbors.rows();
  require((neighbors.array() >= 0 && neighbors.array() < n).all(),
          "A neighbour's index is out of range.");

  // List every edge from both ends, then drop those that were there from both ends already.
  Indices ends(n, neighbors.cols());
  for (const Index other : neighbors.reshaped<Eigen::RowMajor>()) ++ends[other];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Index{0});
  indices.resize(2 * neighbors.size());
  for (Index row = 0; row < n; ++row) {
    for (const Index other : neighbors.row(row)) {
      indices[ends[row]++] = other;
      indices[ends[other]++] = row;
    }
  }
  for (Index row = 0; row < n; ++row) {
    const auto begin = indices.begin() + (row == 0 ? 0 : ends[row - 1]);
    const auto end = indices.begin() + ends[row];
    std::sort(begin, end);
    const auto distinct_end = std::unique(begin, end);
    offsets[row + 1] = offsets[row];
    for (auto other = begin; other != distinct_end; ++other) indices[offsets[row + 1]++] = *other;
  }
  indices.resize(offsets.back());
}

Vector Graph::degrees() const {
  return Vector::NullaryExpr(
      size(), [&](Index row) { return static_cast<double>(offsets[row + 1] - offsets[row]); });
}

Matrix target_graph_factor(const MatrixView& Y, TargetGraph kind, Index rows) {
  // A row that is zero but for rounding, such as one that equals the mean, has no direction.
  const Vector lengths = Y.rowwise().norm();
  const double negligible = 1e-9 * lengths.mean();
  const Vector scales = (lengths.array() > negligible).select(lengths.cwiseInverse(), 0.0);
  if (kind == TargetGraph::cosine) return scales.asDiagonal() * Y;
  const double share = 1 / std::sqrt(2.0 * static_cast<double>(rows));
  Matrix factor(Y.rows(), Y.cols() + 1);
  factor.leftCols(Y.cols()) = (share * scales).asDiagonal() * Y;
  factor.rightCols(1).setConstant(share);
  return factor;
}

}  // namespace mtritc
