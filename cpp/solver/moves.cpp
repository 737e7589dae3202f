#include "solver/moves.hpp"

#include "linalg/products.hpp"
#include "linalg/statistics.hpp"
#include "solver/directions.hpp"

namespace mtritc {
namespace {

// A direction that survives the alternation gains at least ⅔ of its cost. Turning the other
// directions can make up some of a loss, so moves are tried well before they pay by themselves.
constexpr double kWorthAdding = 0.6;
constexpr double kWorthDropping = 3;

// The scan takes an octave a step, from this far below the start's ridge to as far above H's norm.
// It has at least three steps, and no more than float64 resolves.
constexpr double kScanMargin = 30;
constexpr double kLeastScanRange = 8;
constexpr double kMostScanRange = 1e18;

// A peak of the scan between these multiples of a column's length is the one that it is already on.
constexpr double kSameShorter = 0.6;
constexpr double kSameLonger = 1.6;

// A peak is interpolated, so it is tried even if it falls short by this share of its cost.
constexpr double kPeakSlack = 0.02;

// Directions are sought at least this many at a time, for as long as this share of them pays.
constexpr Index kLeastBatch = 32;
constexpr double kFullBatch = 0.75;

}  // namespace

Moves::Moves(const Reduced& problem, const Penalty& penalty, double start_norm)
    : problem_(problem), penalty_(penalty) {
  const double strongest = kScanMargin * problem.H.norm();
  const double weakest = std::clamp(penalty.ridge(penalty.length(start_norm)) / kScanMargin,
                                    strongest / kMostScanRange, strongest / kLeastScanRange);
  const auto count = static_cast<Index>(std::log2(strongest / weakest)) + 1;
  ridges_ = Vector::LinSpaced(count, std::log(weakest), std::log(strongest)).array().exp();
  lengths_ = (penalty.lambda1 / ridges_.array()).sqrt();
  costs_ = lengths_.unaryExpr([&](double t) { return penalty.cost(t); });
}

std::optional<Matrix> Moves::retune(const Alternation& state) const {
  const Vector lengths = column_lengths(state.U());
  const Matrix net = scan(state.U() * lengths.cwiseInverse().asDiagonal()).colwise() - costs_;
  const Vector gains = state.gains();
  Vector factors = Vector::Ones(state.rank());
  for (Index j = 0; j < state.rank(); ++j) {
    double best = gains[j] - penalty_.cost(lengths[j]);
    if (best < 0) factors[j] = best = 0;
    for (Index i = 1; i + 1 < net.rows(); ++i) {
      const double factor = lengths_[i] / lengths[j];
      const double rise = net(i, j) - net(i - 1, j);
      const double fall = net(i, j) - net(i + 1, j);
      if (rise <= 0 || fall <= 0 || (kSameShorter < factor && factor < kSameLonger)) continue;
      const double peak = net(i, j) + (rise - fall) * (rise - fall) / (8 * (rise + fall));
      if (peak + kPeakSlack * costs_[i] <= best) continue;
      best = peak;
      factors[j] = factor;
    }
  }
  if ((factors.array() == 1).all()) return std::nullopt;
  Indices kept;
  for (Index j = 0; j < state.rank(); ++j) {
    if (factors[j] > 0) kept.push_back(j);
  }
  return Matrix(state.U() * factors.asDiagonal())(Eigen::all, kept);
}

std::optional<Matrix> Moves::drop(const Alternation& state, Index count) const {
  if (state.rank() < count || penalty_.lambda2 == 0) return std::nullopt;
  const Index best = by_merit(state)[state.rank() - count];
  if (state.gains()[best] > kWorthDropping * penalty_.cost(state.U().col(best).norm())) {
    return std::nullopt;
  }
  return strongest(state, state.rank() - count);
}

std::optional<Matrix> Moves::add(const Alternation& state, Index count, Index max_rank) const {
  if (state.rank() + count > state.U().rows()) return std::nullopt;
  // The best directions at one ridge are eigenvectors. Alternate between them and their ridge.
  double ridge = state.rank() > 0 ? last_ridge(state.U()) : ridges_[ridges_.size() / 2];
  Offers offers;
  for (int turn = 0; turn < 2; ++turn) {
    offers = offered(state.U(), ridge, round_up(count, 8));
    ridge = offers.ridge;
  }
  if (offers.count_above(penalty_.lambda2 > 0 ? kWorthAdding : 1) < count) return std::nullopt;
  return side_by_side(strongest(state, max_rank - count), offers.U.leftCols(count));
}

Moves::Offers Moves::unused(const Matrix& U, Index count) const {
  return offered(U, U.cols() > 0 ? last_ridge(U) : ridges_[ridges_.size() / 2], count);
}

Matrix Moves::promising(double ridge) const {
  Matrix U(problem_.R.cols(), 0);
  while (U.cols() < U.rows()) {
    const Offers offers = offered(U, ridge, std::max(kLeastBatch, U.cols() / 2));
    const Index count = offers.count_above(1);
    U = side_by_side(U, offers.U.leftCols(count));
    if (volume(count) < volume(kFullBatch, offers.U.cols())) break;
    ridge = last_ridge(U);
  }
  return U;
}

Matrix Moves::strongest(const Alternation& state, Index count) const {
  Indices order = by_merit(state);
  order.resize(std::min(count, state.rank()));
  return state.U()(Eigen::all, order);
}

Moves::Offers Moves::offered(const Matrix& U, double ridge, Index count) const {
  const Matrix directions = leading_directions(problem_, U, ridge, count);
  const Matrix gains = scan(directions);
  const Matrix table = costs_.cwiseInverse().asDiagonal() * gains;
  const Vector ratios = table.colwise().maxCoeff();
  const Indices order = descending(ratios);
  Offers offers{directions(Eigen::all, order), ratios(order)};
  for (Index j = 0; j < std::ssize(order); ++j) {
    Index at = 0;
    table.col(order[j]).maxCoeff(&at);
    if (j == 0) offers.ridge = ridges_[at];
    if (offers.ratios[j] > 1) (gains.col(order[j]) - costs_).maxCoeff(&at);
    offers.U.col(j) *= lengths_[at];
  }
  return offers;
}

double Moves::last_ridge(const Matrix& U) const {
  return std::clamp(penalty_.ridge(column_lengths(U).minCoeff()), ridges_.minCoeff(),
                    ridges_.maxCoeff());
}

Matrix Moves::scan(const MatrixView& directions) const {
  return problem_.H.inverse_forms(ridges_, product(problem_.R, directions));
}

Indices Moves::by_merit(const Alternation& state) const {
  return descending(state.gains() - column_lengths(state.U()).unaryExpr(
                                        [&](double t) { return penalty_.cost(t); }));
}

}  // namespace mtritc
