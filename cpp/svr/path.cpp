#include "svr/path.hpp"

#include <algorithm>
#include <utility>

#include "common/monitor.hpp"
#include "common/parallel.hpp"
#include "svr/weight_learner.hpp"

namespace mtritc::svr {

namespace {

// One solve computes each value of a large, cheap kernel about as often as storing it would.
constexpr Index kAlwaysStoredRows = 4000;
constexpr double kStoredShare = 0.75;  // of the cache. The rest is for the working sets.

KernelSource make_source(const Gram& gram, double bytes, bool reused) {
  const bool pays =
      reused || gram.size() <= kAlwaysStoredRows || gram.entry_flops() >= kCostlyEntryFlops;
  const bool fits = HalfDistances::bytes(gram.size()) <= kStoredShare * bytes;
  return {gram, pays && fits};
}

Index concurrent_folds(const Folds& folds) {
  return folds.targets().cols() <= kFewRows ? folds.size() : 1;
}

}  // namespace

SvrPath::SvrPath(const Gram& gram, Folds folds, const PathOptions& options, bool reused)
    : folds_(std::move(folds)),
      options_(options),
      K_(make_source(gram, options.cache_bytes, reused || folds_.duals().size() > 1)) {
  require(K_.size() == folds_.targets().cols(), "X and Y differ in their number of rows.");
}

std::vector<Fit> SvrPath::solve(double C, double epsilon) {
  folds_.retarget(C, epsilon);
  const double left = options_.cache_bytes - (K_.stored() ? HalfDistances::bytes(K_.size()) : 0);
  auto summaries = svr::solve(K_, folds_.duals(), {options_.tol, options_.max_iter, left});
  if (!K_.exact() &&
      std::ranges::count(summaries, Stop::precision_limit, &SolverSummary::stop) > 0) {
    K_.make_exact();
    folds_.refresh(K_);
    const SolverOptions exact{options_.tol, options_.max_iter, options_.cache_bytes};
    summaries = svr::solve(K_, folds_.duals(), exact, std::move(summaries));
  }
  std::vector<Fit> fits;
  auto summary = summaries.begin();
  for (Index fold = 0; fold < folds_.size(); ++fold) {
    Fit& fit = fits.emplace_back(folds_.fit(fold));
    for (Index t = 0; t < fit.beta.rows(); ++t, ++summary) {
      fit.iterations.push_back(summary->steps);
      fit.stop = std::max(fit.stop, summary->stop);
    }
  }
  return fits;
}

MultipleKernelPath::MultipleKernelPath(const std::vector<Gram>& kernels, Folds folds,
                                       const PathOptions& options, bool normalize)
    : folds_(std::move(folds)),
      options_(options),
      learner_bytes_(std::min(
          options.cache_bytes,
          volume(4, concurrent_folds(folds_), HalfDistances::bytes(folds_.targets().cols())))),
      bank_(kernels, folds_.weights().colwise().maxCoeff(), normalize,
            options.cache_bytes - learner_bytes_, folds_.size() > 1) {
  Vector even = (bank_.scales().array() > 0).cast<double>();
  if (even.sum() == 0) even.setOnes();
  weights_.assign(folds_.size(), even / even.sum());
}

std::vector<Fit> MultipleKernelPath::solve(double C, double epsilon) {
  folds_.retarget(C, epsilon);
  const Index together = concurrent_folds(folds_);
  const LearnerOptions options{options_.tol, learner_bytes_ / static_cast<double>(together)};
  std::vector<Fit> fits;
  for (Index first = 0; first < folds_.size(); first += together) {
    std::vector<std::optional<WeightLearner>> learners(together);
    const auto busy = [&](const std::optional<WeightLearner>& learner) {
      return !learner || !(learner->converged() || learner->stalled() ||
                           learner->iterations() + 1 >= options_.max_iter);
    };
    // The folds keep in step, so that no thread is long out of reach of an interrupt.
    while (true) {
      Indices open;
      for (Index k = 0; k < together; ++k) {
        if (busy(learners[k])) open.push_back(k);
      }
      if (open.empty()) break;
      parallel_for(std::ssize(open), kInfinity, [&](Index item, int) {
        const Index fold = first + open[item];
        auto& learner = learners[open[item]];
        if (learner) return learner->step();
        learner.emplace(bank_, folds_.targets(), folds_.duals(fold), weights_[fold], options);
      });
      poll();
    }
    for (Index k = 0; k < together; ++k) {
      WeightLearner& learner = *learners[k];
      learner.certify();
      Fit& fit = fits.emplace_back(folds_.fit(first + k));
      fit.iterations = {learner.iterations() + 1};
      if (!learner.converged()) {
        fit.stop = learner.stalled() ? Stop::precision_limit : Stop::iteration_limit;
      }
      fit.kernel_weights = weights_[first + k] = learner.weights();
      fit.gap = learner.gap();
    }
  }
  return fits;
}

}  // namespace mtritc::svr
