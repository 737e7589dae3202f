#include "learning/process.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "kernels/evaluate.hpp"
#include "learning/inverse.hpp"
#include "linalg/products.hpp"

namespace mtritc::learning {
namespace {

/// The targets, grouped by the rows on which they are known. A group shares one inverse.
std::map<Indices, Indices> patterns(const MatrixView& Y) {
  std::map<Indices, Indices> groups;
  for (Index target = 0; target < Y.cols(); ++target) {
    Indices rows;
    for (Index row = 0; row < Y.rows(); ++row) {
      if (!std::isnan(Y(row, target))) rows.push_back(row);
    }
    if (!rows.empty()) groups[rows].push_back(target);
  }
  return groups;
}

/// The inverse of C on some rows and the same columns.
Inverse invert_on(const Matrix& C, const Indices& rows) {
  return std::ssize(rows) == C.rows() ? invert(C) : invert(Matrix(C(rows, rows)));
}

}  // namespace

Process::Process(Kernel kernel, const MatrixView& X, const Vector& noise)
    : kernel_(std::move(kernel)), X_(X), noise_(noise), C_(X.rows(), X.rows()) {
  require(X.rows() > 0 && noise.size() == X.rows(), "There must be one noise for each row.");
  kernel_matrix(Gram(kernel_, X), C_);
  C_.array() += 1;
  C_.diagonal() += noise;
}

Evidence Process::evidence(const MatrixView& Y, double freedom) const {
  require(Y.rows() == C_.rows(), "X and Y must have the same rows.");
  Evidence result;
  Matrix W;  // ∂value / ∂C = ½ Σ (C⁻¹ − α αᵀ / scale)
  for (const auto& [rows, targets] : patterns(Y)) {
    auto [inverse, log_determinant] = invert_on(C_, rows);
    const Matrix known = Y(rows, targets);
    const Matrix alpha = product(inverse, known);
    const double degrees = static_cast<double>(rows.size()) + freedom;
    const auto count = static_cast<double>(targets.size());
    const Vector scales = (alpha.cwiseProduct(known).colwise().sum().array() + freedom) / degrees;
    result.value += 0.5 * (count * log_determinant + degrees * scales.array().log().sum());

    inverse *= 0.5 * count;
    add_product(inverse, alpha,
                Matrix((-0.5 / scales.array()).matrix().asDiagonal() * alpha.transpose()));
    if (inverse.rows() == C_.rows() && count == static_cast<double>(Y.cols())) {
      W = std::move(inverse);
    } else {
      if (W.size() == 0) W.setZero(C_.rows(), C_.rows());
      W(rows, rows) += inverse;
    }
  }
  require(W.size() > 0, "Y has no known value.");
  result.noise = W.diagonal().dot(noise_);
  for (const Term& term : kernel_) result.terms.push_back(term_gradient(term, X_, W));
  return result;
}

Evidence block_evidence(const Kernel& kernel, const MatrixView& X, const Vector& noise,
                        const MatrixView& Y, const std::vector<Indices>& blocks, double freedom) {
  require(!blocks.empty() && Y.rows() == X.rows() && noise.size() == X.rows(),
          "There must be a block, and X, Y and the noise must have the same rows.");
  std::vector<Evidence> parts(blocks.size());
  const bool enough =
      2 * std::ssize(blocks) > thread_count();  // or each block takes all the threads
  parallel_for(std::ssize(blocks), enough ? 1e9 : 0, [&](Index i, int) {
    const Indices& rows = blocks[i];
    require(std::ranges::all_of(rows, [&](Index row) { return 0 <= row && row < X.rows(); }),
            "A block names a row that X does not have.");
    const Process process(kernel, Matrix(X(rows, Eigen::all)), noise(rows));
    parts[i] = process.evidence(Matrix(Y(rows, Eigen::all)), freedom);
  });
  Evidence total = parts[0];
  for (const Evidence& part : std::span(parts).subspan(1)) {
    total.value += part.value;
    total.noise += part.noise;
    for (Index t = 0; t < std::ssize(kernel); ++t) {
      total.terms[t].weight += part.terms[t].weight;
      total.terms[t].relevances += part.terms[t].relevances;
    }
  }
  return total;
}

LeaveOneOut Process::leave_one_out(const MatrixView& Y) const {
  require(Y.rows() == C_.rows(), "X and Y must have the same rows.");
  LeaveOneOut result{Matrix::Zero(Y.rows(), Y.cols()), Matrix::Zero(Y.rows(), Y.cols())};
  for (const auto& [rows, targets] : patterns(Y)) {
    const Matrix inverse = invert_on(C_, rows).matrix;
    result.alpha(rows, targets) = product(inverse, Matrix(Y(rows, targets)));
    for (const Index target : targets) result.precision(rows, target) = inverse.diagonal();
  }
  return result;
}

Matrix Process::complete(const MatrixView& Y, const MatrixView& omega) const {
  require(Y.rows() == C_.rows() && omega.rows() == Y.cols() && omega.cols() == Y.cols(),
          "X and Y must have the same rows, and omega one row and column for each target.");
  const Matrix inverse = invert(C_).matrix;
  const auto unknown = Y.array().isNaN();
  const auto apply = [&](const Matrix& V) -> Matrix {
    return unknown.select(product(product(inverse, V), omega), 0);
  };
  const Matrix jacobi = (inverse.diagonal() * omega.diagonal().transpose()).cwiseInverse();

  // Conjugate gradients minimise tr(Zᵀ C⁻¹ Z Ω) over the unknown cells of Z.
  Matrix Z = unknown.select(0, Y);
  Matrix residual = -apply(Z);
  Matrix direction = residual.cwiseProduct(jacobi);
  double size = residual.cwiseProduct(direction).sum();
  const double goal = 1e-12 * size;
  for (Index step = 0; step < 1000 && size > goal; ++step) {
    const Matrix image = apply(direction);
    const double length = size / direction.cwiseProduct(image).sum();
    Z += length * direction;
    residual -= length * image;
    const double last = std::exchange(size, residual.cwiseAbs2().cwiseProduct(jacobi).sum());
    direction = residual.cwiseProduct(jacobi) + size / last * direction;
  }
  return Z;
}

}  // namespace mtritc::learning
