#pragma once

#include <memory>

#include "common/buffer.hpp"
#include "svr/mixture.hpp"

namespace mtritc::svr {

/// A kernel matrix as the solver stores it, in float32: half the squared distances in the kernel's
/// feature space, Eᵢⱼ = ½ (Kᵢᵢ + Kⱼⱼ) − Kᵢⱼ.
///
/// A step Δ with Σ Δ = 0 has ΔᵀKΔ = −ΔᵀEΔ, so E says all that the dual needs. It is formed in
/// float64, so a wide kernel, whose values are all near 1, keeps its digits when it is rounded.
class HalfDistances {
 public:
  /// Rows are padded with zeros to a multiple of this.
  static constexpr Index kPadding = 16;

  /// Only the padding is initialised.
  explicit HalfDistances(Index size);
  /// Of a kernel's centres. Throws std::invalid_argument if float32 cannot hold them.
  /// With `exact`, a second matrix keeps what rounding lost, for `add_product` and `curvature`.
  explicit HalfDistances(const Mixture& kernel, bool exact = false);

  static double bytes(Index size);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index stride() const { return round_up(size_, kPadding); }
  [[nodiscard]] Eigen::Map<Eigen::VectorXf> row(Index i) const {
    return {values_.data() + i * stride(), size_};
  }

  [[nodiscard]] HalfDistances subset(std::span<const Index> rows) const;

  /// out += coef · E(rows, :), in float64, for coef (outputs × rows).
  void add_product(std::span<const Index> rows, const MatrixView& coef, MatrixSlot out) const;

  /// The curvature of the dual on the steps eᵢ − eₐ, where a is the last of `rows` and i each of
  /// the others. A ridge above the rounding of E keeps it positive definite.
  [[nodiscard]] Matrix curvature(std::span<const Index> rows) const;

 private:
  /// E(i, columns), in float64.
  [[nodiscard]] Vector entries(Index i, std::span<const Index> columns) const;

  Index size_;
  Buffer<float> values_;
  std::unique_ptr<HalfDistances> remainder_;
};

}  // namespace mtritc::svr
