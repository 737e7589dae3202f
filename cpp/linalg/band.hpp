#pragma once

#include <optional>

#include "common/matrix.hpp"

namespace mtritc {

/// A symmetric band matrix A of size columns.rows(), where columns(j, i) is A(j + i, j).
/// Entries that would lie below the last row are ignored.
struct Band {
  Matrix columns;

  [[nodiscard]] Index size() const { return columns.rows(); }
  [[nodiscard]] Index width() const { return columns.cols() - 1; }

  /// (A + shift · I)⁻¹ X, or nothing if that matrix is not positive definite.
  [[nodiscard]] std::optional<Matrix> solve(double shift, Matrix X) const;
};

}  // namespace mtritc
