#include "solver/rank_search.hpp"

#include <numeric>
#include <optional>

#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

// A direction that survives the alternation gains at least ⅔ of its cost. Turning the other
// directions can make up some of a loss, so moves are tried well before they pay by themselves.
constexpr double kWorthAdding = 0.6;
constexpr double kWorthDropping = 3;

// With scores of nearly equal directions, each such move takes many rounds and gains very little.
// So they end after this many rounds times the squared rank, which a rank of 16 hardly ever
// reaches.
constexpr Index kSingleMoveWork = 400'000;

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

  /// Without the direction that does the least.
  [[nodiscard]] std::optional<Matrix> drop(const Alternation& state) const {
    if (state.rank() == 0 || penalty_.lambda2 == 0) return std::nullopt;
    const Index weakest = by_merit(state).back();
    if (state.gains()[weakest] > kWorthDropping * penalty_.cost(state.U().col(weakest).norm())) {
      return std::nullopt;
    }
    return keep(state.U(), [&](Index j) { return j != weakest; });
  }

  /// With the best unused direction, in place of the weakest if the rank is at its cap.
  [[nodiscard]] std::optional<Matrix> add(const Alternation& state, Index max_rank) const {
    if (state.rank() == state.U().rows()) return std::nullopt;
    Matrix unused = orthogonal_complement(state.U());
    Matrix R = product(problem_.R, unused);
    if (R.cols() > R.rows()) {
      const QR range = thin_qr(R.transpose());
      unused = product(unused, range.Q);
      R = range.R.transpose();
    }
    // The best direction at one ridge is an eigenvector. Alternate between it and its best ridge.
    Index at = ridges_.size() / 2;
    if (state.rank() > 0) {
      (lengths_.array() / column_lengths(state.U()).minCoeff()).log().abs().minCoeff(&at);
    }
    Matrix direction;
    Vector gains;
    for (int turn = 0; turn < 2; ++turn) {
      const Matrix solved = problem_.H.solve(Vector::Constant(R.cols(), ridges_[at]), R);
      const Matrix candidates = product(unused, symmetric_eigen(inner(R, solved)).vectors);
      const Matrix table = scan(candidates.leftCols(std::min<Index>(8, candidates.cols())));
      Index best = 0;
      (costs_.cwiseInverse().asDiagonal() * table).maxCoeff(&at, &best);
      direction = candidates.col(best);
      gains = table.col(best);
    }
    const double ratio = gains[at] / costs_[at];
    if (!(ratio > (penalty_.lambda2 > 0 ? kWorthAdding : 1))) return std::nullopt;
    if (ratio > 1) (gains - costs_).maxCoeff(&at);

    const Matrix kept = strongest(state, max_rank - 1);
    Matrix U(kept.rows(), kept.cols() + 1);
    U << kept, lengths_[at] * direction;
    return U;
  }

  /// The `count` directions that do the most.
  [[nodiscard]] Matrix strongest(const Alternation& state, Index count) const {
    Indices order = by_merit(state);
    order.resize(std::min(count, state.rank()));
    return state.U()(Eigen::all, order);
  }

 private:
  /// Entry (i, j) is the gain of the unit direction j at ridge i.
  [[nodiscard]] Matrix scan(const MatrixView& directions) const {
    return problem_.H.inverse_forms(ridges_, product(problem_.R, directions));
  }

  [[nodiscard]] Indices by_merit(const Alternation& state) const {
    const Vector net = state.gains() - column_lengths(state.U()).unaryExpr(
                                           [&](double t) { return penalty_.cost(t); });
    Indices order(state.rank());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](Index a, Index b) { return net[a] > net[b]; });
    return order;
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

}  // namespace

Minimum minimize(const Reduced& problem, const Penalty& penalty, const SearchOptions& options) {
  const Index targets = problem.R.cols();
  const bool few_rows = targets > problem.R.rows() && penalty.learns_structure();
  const Matrix everything =
      few_rows ? thin_qr(problem.R.transpose()).Q : Matrix::Identity(targets, targets);
  Alternation state(
      problem, penalty,
      options.start != nullptr ? *options.start : penalty.length(options.start_norm) * everything);

  if (penalty.learns_structure() && options.start == nullptr) {
    const Moves moves(problem, penalty, options.start_norm);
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
      work += std::ssize(trial.history()) * trial.rank() * trial.rank();
      if (!(trial.objective() < state.objective() - margin())) return false;
      state.adopt(std::move(trial));
      return true;
    };
    while (state.converge(rough, options.max_rounds, margin()) &&
           std::ssize(state.history()) < options.max_rounds &&
           (improves(moves.retune(state)) ||
            (work < kSingleMoveWork &&
             (improves(moves.drop(state)) || improves(moves.add(state, options.max_rank)))))) {
    }
  }
  const bool converged = state.converge(options.tolerance, options.max_rounds);
  return {std::move(state), converged};
}

}  // namespace mtritc
