#pragma once

#include "gp/feature_map.hpp"
#include "gp/likelihood.hpp"

namespace mtritc::gp {

/// The shape of a process. Its numbers are one vector of values, in this order:
///
///   - for each term its weight, and for each of its factors gamma, coef0 and the scales;
///   - the noise, and a slope for each of `noise_features`;
///   - the parameters of the map.
///
/// Row i has the noise variance  noise · exp(Σₖ slopeₖ zᵢₖ) / weightᵢ.
struct Structure {
  Kernel kernel;
  Ties ties;
  FeatureMap map;
  Indices noise_features;
};

/// How the free parameters θ move the values. With u = Σ coefficient · θ over its links, a value is
/// origin · exp(u) if it is `positive`, and otherwise origin + u.
struct Parameterization {
  Vector origin;
  std::vector<bool> positive;
  Indices link_values;
  Indices link_parameters;
  Vector link_coefficients;
  Vector precision;  ///< of each θ's normal prior about zero

  [[nodiscard]] Vector values(const Vector& theta) const;
  [[nodiscard]] Vector pull_back(const Vector& values, const Vector& by_values) const;
};

/// Some rows, and targets that are known on all of them. Blocks are taken as independent.
struct Block {
  Indices rows;
  Indices targets;
  double power = 1;  ///< of its likelihood
};

/// The negative log posterior of θ. It borrows X and Y.
class Objective {
 public:
  /// `nu` is that of `evidence`. Throws std::invalid_argument if the parts do not fit together.
  Objective(Structure structure, Parameterization parameters, const MatrixView& X,
            const MatrixView& Y, Vector weights, double nu);

  /// The value on these blocks, which may be infinite, and its gradient.
  double operator()(const Vector& theta, std::span<const Block> blocks, Vector& gradient) const;

  [[nodiscard]] const Parameterization& parameters() const { return parameters_; }

  /// These rows as the kernel's first factor sees them.
  [[nodiscard]] Matrix coordinates(const Vector& theta, const Indices& rows) const;

 private:
  [[nodiscard]] Kernel kernel(const Vector& values) const;
  [[nodiscard]] Matrix features(const Vector& values, const Indices& rows) const;
  double add_block(const Vector& values, const Block& block, Vector& by_values) const;

  Structure structure_;
  Parameterization parameters_;
  MatrixView X_;
  MatrixView Y_;
  Vector weights_;
  double nu_;
  Index noise_at_ = 0;  // positions among the values
  Index map_at_;
  bool map_is_learned_;
};

}  // namespace mtritc::gp
