// A kernel as plain data: a weighted sum of products of factors. A factor is a profile applied to a
// metric, so the RBF kernel is the exponential profile of the squared Euclidean distance.
#pragma once

#include "common/matrix.hpp"

namespace mtritc {

enum class Metric : std::uint8_t {
  dot,
  squared_euclidean,
  manhattan,
  table,    ///< looked up: the one feature holds the row's, or the centre's, index into a matrix
  hamming,  ///< Σ scale · [x ≠ z], for the codes of labels
  matches,  ///< Σ scale · [x = z]
};

constexpr bool compares_codes(Metric metric) {
  return metric == Metric::hamming || metric == Metric::matches;
}

/// As functions of u = gamma · metric.
enum class Profile : std::uint8_t {
  identity,     ///< u
  polynomial,   ///< (u + coef0)^degree
  sigmoid,      ///< tanh(u + coef0)
  exponential,  ///< exp(−u)
  matern12,     ///< exp(−r), where r = 2 √(ν u), so that ν → ∞ is the RBF kernel
  matern32,     ///< (1 + r) exp(−r)
  matern52,     ///< (1 + r + r²/3) exp(−r)
};

/// A row-major matrix that somebody else owns, and keeps alive.
struct Table {
  const double* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  bool operator==(const Table&) const = default;
};

/// A metric on some of the columns.
struct Space {
  Metric metric = Metric::squared_euclidean;
  Indices features;
  std::vector<double> scales;  ///< empty, or one multiplier for each feature
  Table table;
  bool operator==(const Space&) const = default;
};

struct Factor {
  Space space;
  Profile profile = Profile::exponential;
  double gamma = 1;
  double coef0 = 0;
  int degree = 1;
};

struct Term {
  double weight = 1;
  std::vector<Factor> factors;
};

using Kernel = std::vector<Term>;

/// One factor on the first `features` columns. The defaults give the RBF kernel.
Kernel simple_kernel(Index features, double gamma, Profile profile = Profile::exponential,
                     Metric metric = Metric::squared_euclidean);

/// out[i] = the factor's profile at metric[i]. The two may be the same array.
/// If there is a `slope`, it gets the profile's derivative by the metric.
void apply_profile(const Factor& factor, const double* metric, double* out, Index count,
                   double* slope = nullptr);

}  // namespace mtritc
