#include "svr/weight_learner.hpp"

#include <algorithm>
#include <utility>

#include "svr/weight_step.hpp"

namespace mtritc::svr {
namespace {

// Inexact solves. The first is to this share of the mean |y|. A solve's own duality gap may be a
// share of the final tolerance or of the present gap, and it is tightened until that holds.
constexpr double kFirstSolverTol = 0.02;
constexpr double kShareOfTol = 0.05;
constexpr double kShareOfGap = 0.01;
constexpr double kTightening = 3;
constexpr int kMostTightenings = 12;

// A trust region, as in Levenberg–Marquardt, by the share of the predicted fall that is achieved.
constexpr double kPoorAgreement = 0.25;
constexpr double kGoodAgreement = 0.7;
constexpr double kShrinkIfRejected = 0.4;
constexpr double kShrinkIfPoor = 0.5;
constexpr double kDampingRise = 4;
constexpr double kDampingFall = 6;
constexpr double kLeastDamping = 1e-9;
constexpr int kMostDampingRises = 30;

// A kernel without weight is passed over while its q is below this share of the mean Σ d q, except
// at every few steps and at the end.
constexpr double kScreeningShare = 0.5;
constexpr Index kCertifyEvery = 4;

double total_gap(std::span<const Dual> duals) {
  double sum = 0;
  for (const Dual& dual : duals) sum += duality_gap(dual);
  return sum;
}

}  // namespace

WeightLearner::WeightLearner(const KernelBank& bank, const Matrix& Y, std::span<Dual> duals,
                             Vector d, const LearnerOptions& options)
    : bank_(bank),
      Y_(Y),
      duals_(duals),
      options_(options),
      q_(Vector::Zero(bank.size())),
      products_(bank.size()),
      solver_tol_(std::max(kFirstSolverTol * Y.cwiseAbs().mean(), 1e-300)) {
  KernelSource K = solve_at(d, duals_);
  accept(std::move(d), std::move(K));
  certify();
}

double WeightLearner::objective(std::span<const Dual> duals) const {
  double sum = 0;
  for (Index t = 0; t < Y_.rows(); ++t) sum += dual_objective(duals[t], Y_.row(t));
  return sum;
}

KernelSource WeightLearner::solve_at(const Vector& d, std::span<Dual> duals) {
  const double matrix = HalfDistances::bytes(Y_.cols());
  const bool store = 3 * matrix <= options_.bytes;  // this one, the last one, and the working sets
  KernelSource K = bank_.combine(d, store);
  const double block_bytes = options_.bytes - (store ? 2 * matrix : 0);
  const double allowed = std::max(kShareOfTol * options_.tol, kShareOfGap * std::min(gap_, 1.0));
  for (int tightened = 0; tightened < kMostTightenings; ++tightened, solver_tol_ /= kTightening) {
    const auto summaries = solve(K, duals, {.tol = solver_tol_, .block_bytes = block_bytes});
    const Stop worst = std::ranges::max(summaries, {}, &SolverSummary::stop).stop;
    if (worst != Stop::converged) patience_ = worst == Stop::iteration_limit ? 0 : patience_ - 1;
    if (worst != Stop::converged || total_gap(duals) <= allowed * objective(duals)) break;
  }
  return K;
}

void WeightLearner::set_residuals(const Vector& d, std::span<Dual> duals) const {
  Matrix residuals = Y_;
  for (const Index m : known_) residuals -= d[m] * products_[m];
  for (Index t = 0; t < Y_.rows(); ++t) duals[t].residual = residuals.row(t);
}

void WeightLearner::accept(Vector d, KernelSource K) {
  d_ = std::move(d);
  K_ = std::move(K);
  Indices screened_in;
  const double mean = d_.dot(q_);
  for (Index m = 0; m < bank_.size(); ++m) {
    if (d_[m] > 0 || q_[m] >= kScreeningShare * mean) screened_in.push_back(m);
  }
  known_.clear();
  evaluate(screened_in);
}

void WeightLearner::evaluate(const Indices& kernels) {
  Matrix beta(Y_.rows(), Y_.cols());
  for (Index t = 0; t < Y_.rows(); ++t) beta.row(t) = duals_[t].beta;
  bank_.multiply(kernels, beta, products_);
  for (const Index m : kernels) q_[m] = products_[m].cwiseProduct(beta).sum();
  known_.insert(known_.end(), kernels.begin(), kernels.end());
  hessian_.resize(0, 0);
  set_residuals(d_, duals_);

  // gap = (primal − dual of the SVR at d) + ½ (max q − Σ d q), relative to the primal.
  const double inner = total_gap(duals_);
  const double gap = inner + (q_(known_).maxCoeff() - d_.dot(q_)) / 2;
  gap_ = gap > 0 ? gap / (objective(duals_) + inner) : 0;
}

void WeightLearner::certify() {
  Indices unknown;
  for (Index m = 0; m < bank_.size(); ++m) {
    if (std::ranges::find(known_, m) == known_.end()) unknown.push_back(m);
  }
  if (!unknown.empty()) evaluate(unknown);
}

Vector WeightLearner::propose() {
  if (hessian_.size() == 0) {
    hessian_ = weight_hessian(*K_, duals_, products_, known_, iterations_, options_.bytes);
    // G is much like Σ cₘ / dₘ, on which Newton's steps are too short for a weight that grows and
    // too long for one that shrinks. This scaling makes them its steps for 1 / √qₘ, which is
    // linear.
    const Eigen::ArrayXd ratio = d_.dot(q_) / q_(known_).array().max(1e-300);
    const Vector scale = ((ratio.sqrt() + ratio) / 2).max(0.1).min(4.0).sqrt();
    hessian_ = scale.asDiagonal() * hessian_ * scale.asDiagonal();
  }
  const double unit = q_(known_).maxCoeff() * static_cast<double>((d_.array() > 0).count());
  Vector d = d_;
  for (int attempt = 0; unit > 0 && attempt < kMostDampingRises;
       ++attempt, damping_ *= kDampingRise) {
    Matrix damped = hessian_;
    damped.diagonal().array() += damping_ * unit;
    d(known_) = minimize_on_simplex(damped, -q_(known_) / 2, d_(known_));
    if ((d - d_).norm() <= trust_radius_) break;
  }
  return d;
}

void WeightLearner::step() {
  if (converged()) return;
  Vector d = propose();
  const Vector change = d - d_;
  const Vector known_change = change(known_);
  const double predicted = (q_.dot(change) - known_change.dot(hessian_ * known_change)) / 2;
  ++iterations_;

  std::vector<Dual> trial(duals_.begin(), duals_.end());
  set_residuals(d, trial);
  KernelSource K = solve_at(d, trial);
  // The trial's dual is below G(d), and the present primal above G(d_): this d is surely worse.
  const double noise = total_gap(duals_);
  const double fall = objective(duals_) - objective(trial);
  if (fall < -noise - 1e-7 * objective(duals_)) {
    trust_radius_ = kShrinkIfRejected * change.norm();
    return;
  }
  const double first_slope = q_.dot(change) / 2;
  std::ranges::move(trial, duals_.begin());
  accept(std::move(d), std::move(K));

  // Near the optimum G changes by less than the solves' errors, but its slopes stay accurate.
  const double achieved = predicted > noise ? fall : (first_slope + q_.dot(change) / 2) / 2;
  trust_radius_ = achieved < kPoorAgreement * predicted ? kShrinkIfPoor * change.norm() : kInfinity;
  if (achieved > kGoodAgreement * predicted)
    damping_ = std::max(damping_ / kDampingFall, kLeastDamping);
  if (converged() || iterations_ % kCertifyEvery == 0) certify();
}

}  // namespace mtritc::svr
