#include "fit/factoring.hpp"

#include <utility>

#include "common/parallel.hpp"

namespace mtritc {
namespace {

// Without a ridge from Lanczos, K is factored once the plain steps have cost this share of the
// rest. The ridges on so young a basis are about this many times too strong, since it lacks most of
// the norm.
constexpr double kShareOfPlan = 0.03;
constexpr double kOvershoot = 4;

// The first ridges can be far out, so the factor is reviewed only for ridges that have moved by
// less than this ratio in each of a few steps.
constexpr double kSteadyRidges = 1.25;
constexpr int kSteadySteps = 3;

// The costs are rough, so a change must save a share of what is left: less if it only adds pivots.
constexpr double kLeastSmallSaving = 0.03;
constexpr double kLeastSaving = 0.12;
constexpr int kMostFactors = 3;

// The pace is measured over this many steps. It has stalled if they, or more on a partial factor,
// do not divide the error by this.
constexpr Index kPatience = 10;
constexpr Index kPatienceWithPart = 20;
constexpr double kLeastProgress = 2;

// The remainder at this rank is the first that says much about the later ones.
constexpr Index kFirstRank = 2 * kTile;

// Pivots are drawn afresh, and the plan made again, each time that the rank has grown by this
// ratio. A plan for the whole factor is final from this share of it on.
constexpr double kBatchGrowth = 1.5;
constexpr double kShareOfWhole = 0.2;

// The rows' neighbours save more than this share of the cost, so they are worth finding for less.
constexpr double kShareForNeighbors = 0.15;

// Until the remainder is known, it is hoped to be this.
constexpr double kHopedRemainder = 1.5;

/// The plan for a factor with no rank yet: to find out the remainder, unless even the hoped one
/// calls for the whole factor. Its cost is that hope's.
FactorPlan first_plan(const Path& path, const Task& task) {
  FactorPlan plan = plan_factor(path, task, {central_ridge(path, task), kHopedRemainder});
  if (plan.rank < path.Y.rows())
    plan = {{std::min(plan.rank, kFirstRank), Form::low_rank}, plan.cost};
  return plan;
}

/// The end of the next batch on the way to the `wanted` rank, or the present one if it has no room.
Index next_rank(const Path& path, const Preconditioner& factor, Index wanted) {
  const auto [rank, rows] = std::pair(factor.rank(), path.Y.rows());
  const Precision precision = factor.precision();
  const bool settled = rank == 0 || volume(rank) >= kShareOfWhole * volume(rows);
  const bool at_once = wanted == rows && settled && precision == Precision::float32;
  const Index batch_end = round_up(1 + static_cast<Index>(kBatchGrowth * volume(rank)), kTile);
  const Index next = at_once ? rows : std::min(wanted, batch_end);
  const double bytes = factor.bytes() + BlockCholesky::bytes(rows, rank, next, precision);
  return bytes <= path.K.factor_bytes() ? next : rank;
}

}  // namespace

FactorPlan probe_davidson(const Path& path, const Task& task, double rival) {
  const double centre = central_ridge(path, task);
  const Vector ridges = path.ridges_by_row(centre);
  const Preconditioner* last = path.K.last_preconditioner();
  if (last == nullptr || last->rank() == 0) {
    const FactorPlan hope = first_plan(path, task);
    if (!(hope.cost < rival) || hope.rank == path.Y.rows()) return hope;
    Preconditioner& probe = path.K.precondition(ridges);
    while (probe.rank() < hope.rank) {
      const Index next = next_rank(path, probe, hope.rank);
      if (next == probe.rank() || !probe.grow(next, hope.form)) return hope;
    }
    last = &probe;
  }
  const FactorState kept = FactorState::of(*last, centre * last->ridges().mean() / ridges.mean());
  if (path.K.preconditioner(ridges) != nullptr) return plan_factor(path, task, kept);
  FactorPlan plan = plan_factor(path, task, kept.at(centre));
  plan.cost += factor_cost(path, task, {}, {kept.rank, kept.form});
  return plan;
}

bool Factoring::steady() const { return steady_steps_ >= kSteadySteps; }

bool Factoring::stalled() const {
  if (!started()) return false;
  const Index patience = factor_->rank() == path_.Y.rows() ? kPatience : kPatienceWithPart;
  return std::ssize(errors_) > patience && !(progress(patience) > kLeastProgress);
}

/// The ratio by which the error fell in the last few steps.
double Factoring::progress(Index steps) const {
  return errors_[errors_.size() - 1 - steps] / errors_.back();
}

bool Factoring::start(const Task& task) {
  ++factors_;
  const double centre = central_ridge(path_, task);
  const Vector ridges = path_.ridges_by_row(centre);
  factor_ = &path_.K.precondition(ridges);
  ridge_ = centre * factor_->ridges().mean() / ridges.mean();
  return grow(task);
}

bool Factoring::restart(const Task& task) {
  steady_steps_ = 0;
  pace_ = 1;
  return (started() && path_.K.last_preconditioner() != nullptr) || start(task);
}

bool Factoring::review(const Task& task) {
  const double centre = central_ridge(path_, task);
  const double move = centre / std::exchange(last_centre_, centre);
  steady_steps_ = std::max(move, 1 / move) > kSteadyRidges ? 0 : steady_steps_ + 1;
  // The error of conjugate gradients does not fall at every step, and rises while the ridges fall.
  const bool comparable = steady() && !errors_.empty();
  errors_.push_back(comparable ? std::min(errors_.back(), task.error) : task.error);
  if (factor_ == nullptr) return start_if_due(task);
  return (!steady() && !stalled()) || improve(task);
}

bool Factoring::start_if_due(const Task& task) {
  Task likely = task;
  likely.weakest /= kOvershoot;
  likely.strongest /= kOvershoot;
  const double spent = volume(errors_.size() - 1, davidson_step_cost(path_, task.width, 0, 0));
  const double due = spent / kShareOfPlan;
  return !(probe_davidson(path_, likely, due).cost < due) || start(likely);
}

bool Factoring::improve(Task task) {
  if (factor_->lends()) task.strongest = std::max(task.weakest, ridge_);
  const FactorState now = FactorState::of(*factor_, ridge_);
  if (std::ssize(errors_) > kPatience && steady_steps_ > kPatience) {
    Task done = task;
    done.error = std::max(kLeastProgress, progress(kPatience));
    pace_ = kPatience / davidson_steps(path_, done, now, {now.rank, now.form});
  }
  const double as_it_is = davidson_cost(path_, task, now, {now.rank, now.form}, pace_);
  const FactorPlan grown = plan_factor(path_, task, now, pace_);

  const double centre = central_ridge(path_, task);
  if (factors_ < kMostFactors && path_.K.preconditioner(path_.ridges_by_row(centre)) == nullptr) {
    const double by_replacing = factor_cost(path_, task, {}, {now.rank, now.form}) +
                                plan_factor(path_, task, now.at(centre), pace_).cost;
    if (by_replacing < (1 - kLeastSaving) * grown.cost) return start(task);
  }
  const bool small_change = grown.rank < path_.Y.rows() && grown.form == now.form;
  const double saving = small_change ? kLeastSmallSaving : kLeastSaving;
  return !(grown.cost < (1 - saving) * as_it_is) || grow(task);
}

bool Factoring::grow(const Task& task) {
  const Index rows = path_.Y.rows();
  FactorPlan plan = first_plan(path_, task);
  for (int failures = 0; failures < 2;) {  // the second is in float64
    if (factor_->rank() >= std::min(plan.rank, kFirstRank)) {
      plan = plan_factor(path_, task, FactorState::of(*factor_, ridge_), pace_);
    }
    const Index next = next_rank(path_, *factor_, plan.rank);
    if (next <= factor_->rank()) break;
    failures += factor_->grow(next, plan.form) ? 0 : 1;
  }
  errors_.clear();
  if (factor_->rank() == 0) return false;
  if (factor_->ready(plan.form)) return true;

  const bool search = plan.form == Form::triangular && factor_->rank() < rows &&
                      path_.M.graph().indices.empty() &&
                      kernel_cost(path_) < kShareForNeighbors * plan.cost;
  factor_->finish(plan.form, path_.K.stored(), search ? path_.K.neighbors() : path_.M.graph());
  return true;
}

}  // namespace mtritc
