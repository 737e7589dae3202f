#pragma once

#include "kernels/kernel.hpp"

namespace mtritc::learning {

/// Derivatives by the logarithms of one term's parameters. A feature's relevance is the multiplier
/// of its part of the metric: its scale for the Manhattan metric, and otherwise the scale squared.
struct TermGradient {
  double weight = 0;
  Vector relevances;
};

/// The gradient of Σᵢⱼ Wᵢⱼ term(xᵢ, xⱼ) for a symmetric W, in one pass over the tiles of a
/// triangle. The term has one factor, with scales: a plain dot product, or an exponential,
/// Matérn-3/2 or Matérn-5/2 profile of a distance. Throws std::invalid_argument for any other.
TermGradient term_gradient(const Term& term, const MatrixView& X, const MatrixView& W);

}  // namespace mtritc::learning
