#include "svr/folds.hpp"

#include <algorithm>
#include <utility>

namespace mtritc::svr {

Folds::Folds(const MatrixView& Y, Matrix weights)
    : Y_(Y.transpose()), medians_(Y.cols()), weights_(std::move(weights)) {
  require(Y.size() > 0 && weights_.cols() == Y.rows(), "There must be a weight for each row of Y.");
  require((weights_.array() >= 0).all() && (weights_.rowwise().sum().array() > 0).all(),
          "Every fold needs a row with a positive weight, and none may be negative.");
  for (Index t = 0; t < Y_.rows(); ++t) {
    Vector sorted = Y_.row(t);
    std::nth_element(sorted.begin(), sorted.begin() + sorted.size() / 2, sorted.end());
    medians_[t] = sorted[sorted.size() / 2];
  }
  Y_.colwise() -= medians_;
  const Vector zero = Vector::Zero(Y_.cols());
  for (Index k = 0; k < size() * Y_.rows(); ++k) {
    duals_.push_back({zero, Y_.row(k % Y_.rows()), zero, zero, 0});
  }
}

std::span<Dual> Folds::duals(Index fold) { return duals().subspan(fold * Y_.rows(), Y_.rows()); }

void Folds::retarget(double C, double epsilon) {
  require(C > 0 && epsilon >= 0, "C must be positive, and epsilon must not be negative.");
  for (Index k = 0; k < std::ssize(duals_); ++k) {
    Dual& dual = duals_[k];
    const Vector upper = C * weights_.row(k / Y_.rows());
    require(upper.allFinite(), "C times sample_weight overflows.");
    const Index support = (dual.beta.array() != 0).count();
    const Index free = std::ssize(dual.free_rows());
    // Scaling β with C keeps the rows at a bound there. If most are free, β is nearer as it is.
    if (C < C_ || 2 * free < support) {
      const Vector y = Y_.row(k % Y_.rows());
      dual.residual = y - C / C_ * (y - dual.residual);
      dual.beta = (dual.upper.array() > 0)
                      .select(dual.beta.cwiseQuotient(dual.upper).cwiseProduct(upper), 0);
    }
    dual.upper = upper;
    dual.lower = -upper;
    dual.epsilon = epsilon;
  }
  C_ = C;
}

void Folds::refresh(const KernelSource& K) {
  Matrix beta(duals_.size(), Y_.cols());
  for (Index k = 0; k < beta.rows(); ++k) beta.row(k) = duals_[k].beta;
  const Matrix fitted = K.product(beta);
  for (Index k = 0; k < beta.rows(); ++k) {
    Dual& dual = duals_[k];
    const Vector y = Y_.row(k % Y_.rows());
    dual.residual = y - fitted.row(k).transpose();
    if (dual_objective(dual, y) >= 0) continue;
    dual.beta.setZero();
    dual.residual = y;
  }
}

Fit Folds::fit(Index fold) {
  Fit fit;
  fit.beta.resizeLike(Y_);
  fit.predictions.resizeLike(Y_);
  fit.intercept = medians_;
  for (Index t = 0; t < Y_.rows(); ++t) {
    const Dual& dual = duals(fold)[t];
    fit.beta.row(t) = dual.beta;
    fit.intercept[t] += Optimality(dual).intercept;
    fit.predictions.row(t) = (Y_.row(t) - dual.residual.transpose()).array() + fit.intercept[t];
  }
  return fit;
}

}  // namespace mtritc::svr
