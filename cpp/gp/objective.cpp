#include "gp/objective.hpp"

#include <algorithm>
#include <cmath>

#include "common/parallel.hpp"

namespace mtritc::gp {
namespace {

// Exponents are cut off far beyond any optimum, so that a wild trial step stays finite.
constexpr double kLargestExponent = 50;

double bounded_exp(double u) {
  return std::exp(std::clamp(u, -kLargestExponent, kLargestExponent));
}

bool all_below(const Indices& indices, Index limit) {
  return std::ranges::all_of(indices, [=](Index i) { return 0 <= i && i < limit; });
}

}  // namespace

Vector Parameterization::values(const Vector& theta) const {
  require(theta.size() == precision.size(), "There must be one prior for each parameter.");
  Vector result = Vector::Zero(origin.size());
  for (Index link = 0; link < link_coefficients.size(); ++link) {
    result[link_values[link]] += link_coefficients[link] * theta[link_parameters[link]];
  }
  for (Index i = 0; i < result.size(); ++i) {
    const bool scaled = positive[i] && result[i] != 0;
    result[i] = scaled ? origin[i] * bounded_exp(result[i]) : origin[i] + result[i];
  }
  return result;
}

Vector Parameterization::pull_back(const Vector& values, const Vector& by_values) const {
  Vector result = Vector::Zero(precision.size());
  for (Index link = 0; link < link_coefficients.size(); ++link) {
    const Index i = link_values[link];
    result[link_parameters[link]] +=
        link_coefficients[link] * by_values[i] * (positive[i] ? values[i] : 1);
  }
  return result;
}

Objective::Objective(Structure structure, Parameterization parameters, const MatrixView& X,
                     const MatrixView& Y, Vector weights, double nu)
    : structure_(std::move(structure)),
      parameters_(std::move(parameters)),
      X_(X),
      Y_(Y),
      weights_(std::move(weights)),
      nu_(nu) {
  const auto factors = factors_of(structure_.kernel);
  const Ties& ties = structure_.ties;
  require(ties.size() == factors.size() && all_below(ties, std::ssize(ties)),
          "There must be one tie for each factor.");
  noise_at_ = std::ssize(structure_.kernel);
  for (Index f = 0; f < std::ssize(factors); ++f) {
    require(
        ties[f] <= f && ties[ties[f]] == ties[f] && factors[ties[f]]->space == factors[f]->space,
        "A factor must be tied to an earlier one on the same space.");
    noise_at_ += 2 + std::ssize(factors[f]->space.scales);
  }
  map_at_ = noise_at_ + 1 + std::ssize(structure_.noise_features);
  const Parameterization& p = parameters_;
  const Index count = map_at_ + structure_.map.parameters();
  require(p.origin.size() == count && std::ssize(p.positive) == count &&
              std::ssize(p.link_values) == p.link_coefficients.size() &&
              p.link_parameters.size() == p.link_values.size() && all_below(p.link_values, count) &&
              all_below(p.link_parameters, p.precision.size()) &&
              all_below(structure_.noise_features, structure_.map.width()),
          "The parameters do not fit the process.");
  require(Y.rows() == X.rows() && weights_.size() == X.rows(),
          "X, Y and the weights must have the same rows.");
  map_is_learned_ = std::ranges::any_of(p.link_values, [&](Index i) { return i >= map_at_; });
}

Kernel Objective::kernel(const Vector& values) const {
  Kernel result = structure_.kernel;
  const double* next = values.data();
  for (Term& term : result) {
    term.weight = *next++;
    for (Factor& factor : term.factors) {
      factor.gamma = *next++;
      factor.coef0 = *next++;
      for (double& scale : factor.space.scales) scale = *next++;
    }
  }
  return result;
}

Matrix Objective::features(const Vector& values, const Indices& rows) const {
  require(!rows.empty() && all_below(rows, X_.rows()), "A block needs rows, and rows of X.");
  Matrix X(rows.size(), X_.cols());
  for (Index i = 0; i < X.rows(); ++i) X.row(i) = X_.row(rows[i]);
  return structure_.map.forward({values.data() + map_at_, values.data() + values.size()}, X);
}

Matrix Objective::coordinates(const Vector& theta, const Indices& rows) const {
  const Vector values = parameters_.values(theta);
  const Space space = kernel(values).front().factors.front().space;
  Matrix Z = features(values, rows)(Eigen::all, space.features);
  for (Index k = 0; k < std::ssize(space.scales); ++k) Z.col(k) *= space.scales[k];
  return Z;
}

double Objective::add_block(const Vector& values, const Block& block, Vector& by_values) const {
  require(!block.targets.empty() && all_below(block.targets, Y_.cols()),
          "A block needs targets, and targets of Y.");
  const Matrix Z = features(values, block.rows);
  const Indices& noise_features = structure_.noise_features;
  const auto slopes = values.segment(noise_at_ + 1, std::ssize(noise_features));
  Vector noise(Z.rows());
  for (Index i = 0; i < Z.rows(); ++i) {
    double exponent = 0;
    for (Index k = 0; k < slopes.size(); ++k) exponent += slopes[k] * Z(i, noise_features[k]);
    noise[i] = values[noise_at_] * bounded_exp(exponent) / weights_[block.rows[i]];
  }
  Evidence found = evidence(kernel(values), structure_.ties, Z, noise,
                            Matrix(Y_(block.rows, block.targets)), nu_, map_is_learned_);
  if (!std::isfinite(found.value)) return Evidence().value;

  // The evidence has its derivatives by logarithms.
  Index at = 0;
  const auto put = [&](double by_logarithm) {
    by_values[at] = values[at] == 0 ? 0 : by_logarithm / values[at];
    ++at;
  };
  for (Index t = 0, f = 0; t < std::ssize(structure_.kernel); ++t) {
    put(found.kernel.weights[t]);
    for (const Index end = f + std::ssize(structure_.kernel[t].factors); f < end; ++f) {
      put(found.kernel.gammas[f]);
      put(found.kernel.coef0s[f]);
      for (const double by_scale : found.kernel.scales[f]) put(by_scale);
    }
  }
  put(found.noise.sum());
  for (Index k = 0; k < slopes.size(); ++k) {
    by_values[at++] = found.noise.dot(Z.col(noise_features[k]));
    if (map_is_learned_) found.kernel.features.col(noise_features[k]) += slopes[k] * found.noise;
  }
  if (map_is_learned_) {
    const auto count = static_cast<std::size_t>(structure_.map.parameters());
    structure_.map.backward({&values[at], count}, Z, found.kernel.features,
                            {&by_values[at], count});
  }
  by_values *= block.power;
  return block.power * found.value;
}

double Objective::operator()(const Vector& theta, std::span<const Block> blocks,
                             Vector& gradient) const {
  const Vector values = parameters_.values(theta);
  const Index count = std::ssize(blocks);
  Vector parts(count);
  std::vector<Vector> by_values(count, Vector::Zero(values.size()));
  double flops = 0;
  for (const Block& block : blocks) flops += std::pow(volume(block.rows.size() + kTile), 3);
  const bool shared_evenly = count % thread_count() == 0 || count > 2 * Index{thread_count()};
  parallel_for(count, shared_evenly ? flops : 0,  // or else each block takes all the threads
               [&](Index i, int) { parts[i] = add_block(values, blocks[i], by_values[i]); });
  Vector total = Vector::Zero(values.size());
  for (const Vector& part : by_values) total += part;
  const Vector prior = parameters_.precision.cwiseProduct(theta);
  gradient = prior + parameters_.pull_back(values, total);
  return gradient.allFinite() ? prior.dot(theta) / 2 + parts.sum() : Evidence().value;
}

}  // namespace mtritc::gp
