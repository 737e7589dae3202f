#include "fit/forecast.hpp"

#include "fit/accuracy.hpp"
#include "fit/factoring.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

// Relative to T's norm: the weakest ridge that float64 resolves, and one at which nothing is
// fitted.
constexpr double kWeakestRidge = 1e-15;
constexpr double kVanishingRidge = 1e3;

// The leading ridge is followed until it changes by less than this ratio.
constexpr double kSettledRidge = 1.1;
constexpr int kMostTurns = 100;

// The relative error of an entry of K V, with its sums, as measured.
constexpr double kRoundingInFloat32 = 1e-7;
constexpr double kRoundingInFloat64 = 4e-16;

// Until the run has cost this share of the other route, it is cheap to let its forecasts improve.
constexpr double kProbeShare = 0.02;

// An early forecast of the noise can be out by about ten times either way. Above this, in
// tolerances, float32 will not do.
constexpr double kSureNoise = 3;

// Until the error starts to fall, the size that is forecast falls short by about this ratio, if it
// is far from N. After that it is sound, and Davidson's method must be cheaper by this share.
constexpr double kYoungShortfall = 2.4;
constexpr double kWorthHandingOver = 0.15;

// The ratios by which the ridge can be out, at the first chance to hand over and at later ones. A
// partial factor bears that better than a whole one.
constexpr double kFirstDoubt = 15;
constexpr double kLaterDoubt = 6;

// By then the ridge has seldom further to fall than this.
constexpr double kDeepestFall = 1.0 / 3;

/// The mean of T's diagonal over the block that ends at `size`: the middle of the spectrum that the
/// basis had not yet taken.
double level_at(const Lanczos& lanczos, Index size) {
  return lanczos.T().columns.col(0).segment(size - lanczos.width(), lanczos.width()).mean();
}

/// The size at which the error will have fallen to 1.
///
/// A step on a spectrum [0, 2 level] divides the residual by exp(acosh(1 + now.ridge / level)). The
/// level falls as a power of the size, which is taken from the run's last doubling.
double final_size(const Lanczos& lanczos, const Forecast& earlier, const Forecast& now,
                  double rows) {
  constexpr double kLeastPower = 1.5;  // early steps understate it
  const auto width = static_cast<double>(lanczos.width());
  const auto size = static_cast<double>(now.size);
  const double level = std::max(level_at(lanczos, now.size), 1e-300);
  const double growth = size / static_cast<double>(earlier.size);
  const double power =
      std::max(kLeastPower, std::log(level_at(lanczos, earlier.size) / level) / std::log(growth));
  // On a spectrum that stays away from zero, the rate so far is the better guide.
  const double observed =
      std::log(earlier.error / now.error) * width / static_cast<double>(now.size - earlier.size);
  double end = size;
  double left = std::log(now.error);
  while (left > 0 && end < rows) {
    left -= std::max(observed, std::acosh(1 + now.ridge / level * std::pow(end / size, power)));
    end += width;
  }
  return end;
}

}  // namespace

Forecast forecast(const Path& path, const Lanczos& lanczos, double ridge, double cap) {
  const Penalty& penalty = path.penalties[path.weakest];
  const auto ridge_at = [&](const Penalty& at, double square) {
    return at.ridge(at.length(std::sqrt(std::abs(square))));
  };
  const double norm = lanczos.T().columns.col(0).maxCoeff();
  const Matrix G = lanczos.G();
  ridge = std::clamp(std::min(ridge, cap), kWeakestRidge * norm, norm / kWeakestRidge);
  Matrix X;
  Vector squares = Vector::Ones(1);  // of the directions' norms in K's space: XᵀTX's eigenvalues
  for (int turn = 0; turn < kMostTurns; ++turn) {
    auto solved = lanczos.T().solve(ridge, G);
    if (!solved) {  // rounding has made T indefinite by more than the ridge
      ridge = 10 * ridge + 1e-100;
      continue;
    }
    X = std::move(*solved);
    if (!penalty.learns_structure()) break;
    squares = symmetric_eigen(inner(X, G - ridge * X)).values;
    const double next = std::min(cap, ridge_at(penalty, squares[0]));
    const bool settled = next < kSettledRidge * ridge && next > ridge / kSettledRidge;
    if (settled || next > kVanishingRidge * norm || next < kWeakestRidge * norm) break;
    ridge = next;
  }
  require(X.size() > 0, "The kernel matrix is not positive semi-definite.");

  // A stronger ridge leaves a direction less norm, which makes its ridge stronger still.
  constexpr double kFeedback = 1.9;
  double strongest = ridge;
  for (const Penalty& other : path.penalties) {
    const double ratio = ridge_at(other, squares[squares.size() - 1]) / ridge;
    strongest =
        std::max(strongest, ridge * std::pow(ratio, penalty.learns_structure() ? kFeedback : 1));
  }
  strongest = std::max(ridge, std::min(strongest, path.ridge_unit()));  // Krylov steps do the rest

  // Rounding in K V acts like noise in the targets, of the size of ε · rms(K) · ‖B‖ in each row.
  const KernelOperator& K = path.K.stored();
  const double epsilon = K.precision() == Precision::float32
                             ? kRoundingInFloat32 * K.rounded_share()
                             : kRoundingInFloat64;
  const double rounding =
      epsilon * lanczos.T().columns.norm() / std::sqrt(static_cast<double>(path.Y.rows()));
  const RidgeSystems each{Matrix::Identity(X.cols(), X.cols()), Vector::Constant(X.cols(), ridge)};
  const Matrix residual = lanczos.residual(X);
  const Matrix noise = (rounding * column_lengths(X)).cwiseAbs2().asDiagonal();
  return {lanczos.size(), ridge, strongest, prediction_error(path, each, inner(residual, residual)),
          prediction_error(path, each, noise)};
}

std::optional<Task> hand_over(const Path& path, const Lanczos& lanczos,
                              const std::vector<Forecast>& past) {
  const Forecast& now = past.back();
  if (past.size() < 2 || lanczos.complete()) return std::nullopt;
  const Forecast* earlier = past.data();
  while (2 * earlier[1].size <= now.size) ++earlier;

  // The ridge falls as the basis finds more of the fit's norm, and two more doublings are about the
  // rest. It can also overshoot on its way, so that guess places the factor but does not justify
  // it.
  const double ridge =
      now.ridge * std::clamp(std::pow(now.ridge / earlier->ridge, 2), kDeepestFall, 1.0);
  const double strongest = now.strongest * ridge / now.ridge;
  const Precision precision = path.K.stored().precision();
  const Index width = lanczos.width();
  const double spent = lanczos_cost(path, static_cast<double>(now.size), width, precision);
  const bool first = past.size() == 2;
  // A path is the dearer to hand over in vain, so it waits for a sound forecast.
  const bool young = path.penalties.size() == 1 && (first || now.error > past.front().error);
  const double rows = volume(path.Y.rows());
  double size = final_size(lanczos, *earlier, now, rows);
  if (young) size *= 1 + (kYoungShortfall - 1) * std::pow(1 - std::min(1.0, size / rows), 2);
  const bool restarts = precision == Precision::float32 && now.noise > kSureNoise;
  const double rest = restarts ? lanczos_cost(path, size, width, Precision::float64)
                               : lanczos_cost(path, size, width, precision) - spent;
  const double rival = std::min((young ? 1 : 1 - kWorthHandingOver) * rest, spent / kProbeShare);

  Task task{ridge, strongest, std::max(past.front().error, now.error), width};
  task.doubt = first ? kFirstDoubt : 1;
  if (!(probe_davidson(path, task, rival).cost < rival)) return std::nullopt;
  task.doubt = first ? kFirstDoubt : kLaterDoubt;
  return task;
}

}  // namespace mtritc
