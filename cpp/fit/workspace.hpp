#pragma once

#include <optional>

#include "linalg/pivoted_cholesky.hpp"
#include "operators/kernel_operator.hpp"

namespace mtritc {

/// The training rows' kernel matrix, in whichever form a fit asks for. A form is computed once, and
/// kept for later fits with other graph weights or penalties. One fit may use it at a time.
class Workspace {
 public:
  /// Borrows `gram`. `bytes` is all the memory that a fit may take.
  Workspace(const Gram& gram, double bytes);

  [[nodiscard]] const Gram& gram() const { return gram_; }
  [[nodiscard]] double bytes() const { return bytes_; }

  /// The mean of K's diagonal.
  [[nodiscard]] double scale() const { return scale_; }

  /// K in float32, until some fit has asked for more precision.
  const KernelOperator& stored();

  /// Makes `stored` float64 from now on. Returns false if it was already.
  bool raise_precision();

  /// K V in float64.
  [[nodiscard]] Matrix exact_product(const MatrixView& V) const;

  /// K V by whatever is at hand, to float32 at least.
  [[nodiscard]] Matrix quick_product(const MatrixView& V) const;

  const PivotedCholesky& factor();

 private:
  const Gram& gram_;
  double bytes_;
  double scale_;
  Precision precision_;
  std::optional<KernelOperator> stored_;
  std::optional<PivotedCholesky> factor_;
};

}  // namespace mtritc
