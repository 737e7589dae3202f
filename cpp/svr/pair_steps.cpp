#include "svr/pair_steps.hpp"

#include <algorithm>
#include <bit>

#include "common/monitor.hpp"

namespace mtritc::svr {
namespace {

constexpr double kLeastViolation = 1e-4;  // of the first. float32 cannot follow much further.
constexpr Index kPollEvery = 1024;

// Going past the best point of each pair saves up to a third of the steps when K is
// ill-conditioned.
constexpr double kOverRelaxation = 1.5;
constexpr float kLeastCurvature = 1e-30F;
constexpr float kNever = std::numeric_limits<float>::infinity();

/// Positive floats are ordered like their bits, which are also a rough logarithm. With a row's
/// index in the lowest bits, one integer maximum finds the best score and its place together.
constexpr std::int32_t bits(float value) { return std::bit_cast<std::int32_t>(value); }

/// Each row's rise and fall, about their middle and in units of the first violation.
class Slopes {
 public:
  Slopes(const Dual& dual, const Optimality& start, Index padded)
      : rise(Eigen::ArrayXf::Constant(padded, -kNever)),
        fall(Eigen::ArrayXf::Constant(padded, kNever)),
        count_(static_cast<std::int32_t>(padded)),
        index_mask_(
            static_cast<std::int32_t>(std::bit_ceil(static_cast<std::size_t>(padded)) - 1)) {
    for (Index k = 0; k < dual.size(); ++k) {
      rise[k] = static_cast<float>((dual.rise(k) - start.middle()) / start.violation());
      fall[k] = static_cast<float>((dual.fall(k) - start.middle()) / start.violation());
    }
  }

  /// The j that gains most with i, (riseᵢ − fallⱼ)² / Eᵢⱼ, and the largest such difference.
  [[nodiscard]] std::pair<Index, float> partner(Index i, const float* Ei) const {
    const float own = rise[i];
    const float* falls = fall.data();
    const std::int32_t mask = index_mask_;
    std::int32_t best = INT32_MIN;
    std::int32_t widest = 0;
#pragma omp simd reduction(max : best, widest)
    for (std::int32_t k = 0; k < count_; ++k) {
      const std::int32_t difference = std::max(bits(own - falls[k]), 0);
      const std::int32_t gain = difference - (std::max(bits(Ei[k]), bits(kLeastCurvature)) >> 1);
      widest = std::max(widest, difference);
      best = std::max(best, (gain & ~mask) | k);
    }
    return {best & mask, std::bit_cast<float>(widest)};
  }

  /// Adds step · (Eᵢ − Eⱼ) to every slope. Returns the row of the highest rise above `base`.
  Index shift(float step, const float* Ei, const float* Ej, float base) {
    float* rises = rise.data();
    float* falls = fall.data();
    const std::int32_t mask = index_mask_;
    std::int32_t best = INT32_MIN;
#pragma omp simd reduction(max : best)
    for (std::int32_t k = 0; k < count_; ++k) {
      const float change = step * (Ei[k] - Ej[k]);
      const float raised = rises[k] + change;
      rises[k] = raised;
      falls[k] += change;
      best = std::max(best, (bits(raised - base) & ~mask) | k);
    }
    return best & mask;
  }

  Eigen::ArrayXf rise;
  Eigen::ArrayXf fall;

 private:
  std::int32_t count_;
  std::int32_t index_mask_;
};

}  // namespace

Index pair_steps(const HalfDistances& E, Dual& dual, double tol, Index limit) {
  const Optimality start(dual);
  const double unit = start.violation();
  if (!(unit >= tol && unit > 0)) return 0;
  Slopes slopes(dual, start, E.stride());
  const auto kink = static_cast<float>(2 * dual.epsilon / unit);
  const double goal = std::max(tol / unit, kLeastViolation);

  Index i = 0;
  slopes.rise.maxCoeff(&i);
  for (Index step = 0; step < limit; ++step) {
    if ((step + 1) % kPollEvery == 0) poll();
    if (i >= dual.size()) return step;
    const float* Ei = E.row(i).data();
    const auto [j, violation] = slopes.partner(i, Ei);
    const float rise = slopes.rise[i];
    const float fall = slopes.fall[j];
    if (!(violation >= goal && rise > fall)) return step;

    // Along eᵢ − eⱼ the objective has slope riseᵢ − fallⱼ and curvature 2 Eᵢⱼ.
    const double best = unit * (rise - fall) / (2 * std::max(Ei[j], kLeastCurvature));
    const double ceiling = dual.ceiling(i);
    const double floor = dual.floor(j);
    const double room_i = ceiling - dual.beta[i];
    const double room_j = dual.beta[j] - floor;
    const double length = std::min({kOverRelaxation * best, room_i, room_j});
    dual.beta[i] = length == room_i ? ceiling : std::min(ceiling, dual.beta[i] + length);
    dual.beta[j] = length == room_j ? floor : std::max(floor, dual.beta[j] - length);

    // The way back has the slope of the way here. The way on changes at a bound or the kink.
    slopes.fall[i] = rise;
    slopes.rise[j] = fall;
    if (dual.beta[i] == ceiling) slopes.rise[i] = ceiling == dual.upper[i] ? -kNever : rise - kink;
    if (dual.beta[j] == floor) slopes.fall[j] = floor == dual.lower[j] ? kNever : fall + kink;
    i = slopes.shift(static_cast<float>(length / unit), Ei, E.row(j).data(), rise - 2 * violation);
  }
  return limit;
}

}  // namespace mtritc::svr
