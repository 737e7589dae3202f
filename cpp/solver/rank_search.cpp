#include "solver/rank_search.hpp"

#include <numeric>
#include <optional>

#include "linalg/products.hpp"
#include "solver/directions.hpp"

namespace mtritc {
namespace {

// A direction that survives the alternation gains at least ⅔ of its cost. Turning the other
// directions can make up some of a loss, so moves are tried well before they pay by themselves.
constexpr double kWorthAdding = 0.6;
constexpr double kWorthDropping = 3;

constexpr Index kManyTargets = 96;  // above this, a search does not start from every direction

// Among scores of nearly equal directions, such a move takes many rounds and gains very little. So
// they end after this many rounds, each counted by its size. With 16 targets they hardly ever get
// that far.
constexpr Index kMoveWork = 400'000;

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

/// The moves that could take an Alternation to a lower minimum. Each is a new U.
class Moves {
 public:
  Moves(const Reduced& problem, const Penalty& penalty, double start_norm)
      : problem_(problem), penalty_(penalty) {
    const double strongest = 30 * problem.H.norm();
    const double weakest = std::clamp(penalty.ridge(penalty.length(start_norm)) / 30,
                                      1e-18 * strongest, strongest / 8);
    const auto count = static_cast<Index>(std::log2(strongest / weakest)) + 1;
    ridges_ = Vector::LinSpaced(count, std::log(weakest), std::log(strongest)).array().exp();
    lengths_ = (penalty.lambda1 / ridges_.array()).sqrt();
    costs_ = lengths_.unaryExpr([&](double t) { return penalty.cost(t); });
  }

  /// Each direction at the best length on the whole scan, zero included.
  [[nodiscard]] std::optional<Matrix> retune(const Alternation& state) const {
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
    return keep(state.U() * factors.asDiagonal(), [&](Index j) { return factors[j] > 0; });
  }

  /// Without the `count` directions that do the least.
  [[nodiscard]] std::optional<Matrix> drop(const Alternation& state, Index count) const {
    if (state.rank() < count || penalty_.lambda2 == 0) return std::nullopt;
    const Index best = by_merit(state)[state.rank() - count];
    if (state.gains()[best] > kWorthDropping * penalty_.cost(state.U().col(best).norm())) {
      return std::nullopt;
    }
    return strongest(state, state.rank() - count);
  }

  /// With the best `count` unused directions, in place of the weakest if the rank is at its cap.
  [[nodiscard]] std::optional<Matrix> add(const Alternation& state, Index count,
                                          Index max_rank) const {
    if (state.rank() + count > state.U().rows()) return std::nullopt;
    // The best directions at one ridge are eigenvectors. Alternate between them and their best
    // ridge.
    double ridge = state.rank() > 0 ? last_ridge(state.U()) : ridges_[ridges_.size() / 2];
    Offers offers;
    for (int turn = 0; turn < 2; ++turn) {
      offers = offered(state.U(), ridge, round_up(count, 8));
      ridge = offers.ridge;
    }
    if (offers.count_above(penalty_.lambda2 > 0 ? kWorthAdding : 1) < count) return std::nullopt;
    return side_by_side(strongest(state, max_rank - count), offers.U.leftCols(count));
  }

  /// Every direction that might pay, found a batch at a time, from `ridge` on. With many targets,
  /// this is far cheaper than to start from them all.
  [[nodiscard]] Matrix promising(double ridge) const {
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

  /// The `count` directions that do the most.
  [[nodiscard]] Matrix strongest(const Alternation& state, Index count) const {
    Indices order = by_merit(state);
    order.resize(std::min(count, state.rank()));
    return state.U()(Eigen::all, order);
  }

 private:
  /// Unused directions at their best lengths, in the order of the most that each gains for its
  /// cost.
  struct Offers {
    Matrix U;
    Vector ratios;
    double ridge = 0;  // at which the first has that ratio
    [[nodiscard]] Index count_above(double ratio) const { return (ratios.array() > ratio).count(); }
  };

  [[nodiscard]] Offers offered(const Matrix& U, double ridge, Index count) const {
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

  /// The ridge of the shortest column, within the scan.
  [[nodiscard]] double last_ridge(const Matrix& U) const {
    return std::clamp(penalty_.ridge(column_lengths(U).minCoeff()), ridges_.minCoeff(),
                      ridges_.maxCoeff());
  }

  /// Entry (i, j) is the gain of the unit direction j at ridge i.
  [[nodiscard]] Matrix scan(const MatrixView& directions) const {
    return problem_.H.inverse_forms(ridges_, product(problem_.R, directions));
  }

  [[nodiscard]] Indices by_merit(const Alternation& state) const {
    return descending(state.gains() - column_lengths(state.U()).unaryExpr(
                                          [&](double t) { return penalty_.cost(t); }));
  }

  template <class Predicate>
  static Matrix keep(const Matrix& U, Predicate wanted) {
    Indices columns;
    for (Index j = 0; j < U.cols(); ++j) {
      if (wanted(j)) columns.push_back(j);
    }
    return U(Eigen::all, columns);
  }

  const Reduced& problem_;
  Penalty penalty_;
  Vector ridges_, lengths_, costs_;
};

/// The lowest minimum that the moves lead to, roughly converged.
Alternation search_ranks(const Reduced& problem, const Penalty& penalty,
                         const SearchOptions& options) {
  const Index targets = problem.R.cols();
  const Moves moves(problem, penalty, options.start_norm);
  const double length = penalty.length(options.start_norm);
  Alternation state(problem, penalty,
                    targets > kManyTargets ? moves.promising(100 * penalty.ridge(length))
                                           : Matrix(length * Matrix::Identity(targets, targets)));

  const double rough = std::max(options.tolerance, 2e-3);  // the objective's error is its square
  if (state.rank() > options.max_rank) {
    state.converge(rough, options.max_rounds);
    state = Alternation(problem, penalty, moves.strongest(state, options.max_rank));
  }
  const auto margin = [&] { return 2e-6 * std::abs(state.objective()) + 1e-13 * problem.total; };
  Index work = 0;
  const auto improves = [&](const std::optional<Matrix>& U) {
    if (!U) return false;
    Alternation trial(problem, penalty, *U);
    trial.converge(rough, options.max_rounds - std::ssize(state.history()), margin(),
                   state.objective());
    work += std::ssize(trial.history()) * trial.rank() * std::max(trial.rank(), targets / 4);
    if (!(trial.objective() < state.objective() - margin())) return false;
    state.adopt(std::move(trial));
    return true;
  };
  // The objective is smooth in a high rank, so there the moves take several directions at once.
  Index stride = 0;
  while (state.converge(rough, options.max_rounds, margin()) &&
         std::ssize(state.history()) < options.max_rounds) {
    if (improves(moves.retune(state))) continue;
    if (work >= kMoveWork) break;
    if (stride == 0) stride = std::max<Index>(1, state.rank() / 12);
    if (improves(moves.drop(state, stride)) ||
        improves(moves.add(state, std::min(stride, options.max_rank), options.max_rank)))
      continue;
    if (stride == 1) break;
    stride /= 2;
  }
  return state;
}

}  // namespace

Minimum minimize(const Reduced& problem, const Penalty& penalty, const SearchOptions& options) {
  const Index targets = problem.R.cols();
  Alternation state = options.start != nullptr ? Alternation(problem, penalty, *options.start)
                      : penalty.learns_structure()
                          ? search_ranks(problem, penalty, options)
                          : Alternation(problem, penalty, Matrix::Identity(targets, targets));
  const bool converged = state.converge(options.tolerance, options.max_rounds);
  return {std::move(state), converged};
}

}  // namespace mtritc
