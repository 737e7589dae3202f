#include "solver/moves.hpp"

#include <numeric>

#include "linalg/products.hpp"
#include "solver/directions.hpp"

namespace mtritc {
namespace {

// A direction that survives the alternation gains at least ⅔ of its cost. Turning the other
// directions can make up some of a loss, so moves are tried well before they pay by themselves.
constexpr double kWorthAdding = 0.6;
constexpr double kWorthDropping = 3;

Indices descending(const Vector& values) {
  Indices order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return values[a] > values[b]; });
  return order;
}

Matrix side_by_side(const Matrix& left, const MatrixView& right) {
  Matrix both(left.rows(), left.cols() + right.cols());
  both << left, right;
  return both;
}

}  // namespace

Moves::Moves(const Reduced& problem, const Penalty& penalty, double start_norm)
    : problem_(problem), penalty_(penalty) {
  const double strongest = 30 * problem.H.norm();
  const double weakest =
      std::clamp(penalty.ridge(penalty.length(start_norm)) / 30, 1e-18 * strongest, strongest / 8);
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
      if (rise <= 0 || fall <= 0 || (0.6 < factor && factor < 1.6)) continue;
      const double peak = net(i, j) + (rise - fall) * (rise - fall) / (8 * (rise + fall));
      if (peak + 0.02 * costs_[i] <= best) continue;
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

Matrix Moves::promising(double ridge) const {
  Matrix U(problem_.R.cols(), 0);
  while (U.cols() < U.rows()) {
    const Offers offers = offered(U, ridge, std::max<Index>(32, U.cols() / 2));
    const Index count = offers.count_above(1);
    U = side_by_side(U, offers.U.leftCols(count));
    if (4 * count < 3 * offers.U.cols()) break;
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
