#include "gp/descent.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>

#include "common/monitor.hpp"
#include "gp/sampler.hpp"

namespace mtritc::gp {
namespace {

// L-BFGS, as in Nocedal and Wright (2006), Algorithms 7.4 and 3.1.
constexpr std::size_t kRememberedSteps = 30;
constexpr double kLongestMove =
    2;  // of any θ in one step: the likelihood has plateaus to fall onto
constexpr double kSufficientDecrease = 1e-4;
constexpr int kMostTrials = 8;
constexpr std::size_t kJudgedSteps = 3;  // one short step does not show that the end is near

// Adam, as in Kingma and Ba (2015). The second memory is short, because the runs are.
constexpr double kMomentum = 0.9;
constexpr double kSquaresMemory = 0.99;
constexpr double kLeastGradient =
    1e-2;  // in nats. Below it the steps shrink, so rounding stays small
constexpr double kWarmUpSteps = 10;
constexpr Index kStepsBetweenMaps = 100;  // how often the neighbours follow the map

/// The inverse Hessian, as the latest changes of θ and of the gradient.
class Curvature {
 public:
  void remember(const Vector& step, const Vector& change) {
    if (step.dot(change) <= 1e-8 * step.norm() * change.norm()) return;
    pairs_.emplace_back(step, change);
    if (pairs_.size() > kRememberedSteps) pairs_.pop_front();
  }
  [[nodiscard]] bool empty() const { return pairs_.empty(); }

  [[nodiscard]] Vector direction(const Vector& gradient) const {
    if (empty()) return -gradient / std::max(1.0, gradient.norm());
    Vector result = -gradient;
    std::vector<double> shares;
    for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
      shares.push_back(pair->first.dot(result) / pair->first.dot(pair->second));
      result -= shares.back() * pair->second;
    }
    result *= pairs_.back().first.dot(pairs_.back().second) / pairs_.back().second.squaredNorm();
    for (const auto& [step, change] : pairs_) {
      result += (shares.back() - change.dot(result) / step.dot(change)) * step;
      shares.pop_back();
    }
    return result;
  }

 private:
  std::deque<std::pair<Vector, Vector>> pairs_;
};

Index run(const Objective& objective, const Lbfgs& stage, Curvature& curvature, Learned& state) {
  Vector gradient;
  Vector next_gradient;
  std::vector<double> history{state.value = objective(state.theta, stage.blocks, gradient)};
  double boost = 1;  // grows while the slope stays as steep, where the curvature says nothing
  while (std::ssize(history) <= stage.steps && std::isfinite(state.value) && gradient.any()) {
    Vector step = boost * curvature.direction(gradient);
    step *= std::min(1.0, kLongestMove / step.lpNorm<Eigen::Infinity>());
    double value = 0;
    int trials = 0;
    for (; trials < kMostTrials; ++trials) {
      value = objective(state.theta + step, stage.blocks, next_gradient);
      const double slope = gradient.dot(step);
      if (value <= state.value + kSufficientDecrease * slope) break;
      // To the minimum of the parabola through both ends.
      step *= std::clamp(-slope / (2 * (value - state.value - slope)), 0.1, 0.5);
    }
    if (trials == kMostTrials) break;
    boost = trials == 0 && next_gradient.dot(step) < 0.9 * gradient.dot(step) ? 2 * boost : 1;
    curvature.remember(step, next_gradient - gradient);
    state.theta += step;
    gradient = next_gradient;
    history.push_back(state.value = value);
    poll(1);
    if (history.size() > kJudgedSteps &&
        history[history.size() - 1 - kJudgedSteps] - value < stage.tolerance) {
      break;
    }
  }
  return std::ssize(history) - 1;
}

Index run(const Objective& objective, const Adam& stage, Curvature& /*unused*/, Learned& state) {
  Vector& theta = state.theta;
  require(!stage.pools.empty() && stage.rates.size() == theta.size(),
          "Adam needs a pool of rows, and a rate for each parameter.");
  std::vector<BlockSampler> samplers;
  samplers.reserve(stage.pools.size());
  for (const Block& pool : stage.pools) {
    samplers.emplace_back(pool, stage.near_rows, stage.random_rows, stage.seed + samplers.size());
  }
  Eigen::ArrayXd momentum = Eigen::ArrayXd::Zero(theta.size());
  Eigen::ArrayXd squares = momentum;
  Vector gradient;
  const Index pools = std::ssize(samplers);
  for (Index step = 0; step < stage.steps; ++step) {
    BlockSampler& sampler = samplers[step % pools];
    if (sampler.takes_neighbors() && step / pools % kStepsBetweenMaps == 0) {
      sampler.place(objective.coordinates(theta, stage.pools[step % pools].rows));
    }
    const Block block = sampler.draw();
    poll(1);
    if (!std::isfinite(objective(theta, {&block, 1}, gradient))) continue;
    const auto taken = static_cast<double>(step + 1);
    momentum = kMomentum * momentum + (1 - kMomentum) * gradient.array();
    squares = kSquaresMemory * squares + (1 - kSquaresMemory) * gradient.array().square();
    const double progress = static_cast<double>(step) / static_cast<double>(stage.steps);
    const double pace = std::min(1.0, taken / kWarmUpSteps) *
                        (1 + std::cos(std::numbers::pi * progress)) / 2 /
                        (1 - std::pow(kMomentum, taken));
    theta.array() -= pace * stage.rates.array() * momentum /
                     ((squares / (1 - std::pow(kSquaresMemory, taken))).sqrt() + kLeastGradient);
  }
  return stage.steps;
}

}  // namespace

Learned descend(const Objective& objective, Vector theta, std::span<const Stage> stages) {
  Learned state{std::move(theta)};
  Curvature curvature;
  for (const Stage& stage : stages) {
    const Index steps =
        std::visit([&](const auto& kind) { return run(objective, kind, curvature, state); }, stage);
    state.steps = std::max(state.steps, steps);
  }
  return state;
}

}  // namespace mtritc::gp
