// Fits three noisy targets that share two latent functions, with no Python.
#include <cstdio>
#include <exception>

#include "fit/fit.hpp"
#include "graphs/neighbors.hpp"
#include "kernels/evaluate.hpp"

using mtritc::Matrix;

namespace {

Matrix truth(const Matrix& X) {
  const Matrix loadings{{1, 0, 1}, {0, 1, -1}};
  return (3 * X.array()).sin().matrix() * loadings;
}

}  // namespace

int main() try {
  mtritc::Random random(1);  // NOLINT(bugprone-random-generator-seed): the same data in every run
  const Matrix X = mtritc::random_matrix(500, 2, random);
  const Matrix Y = truth(X) + 0.1 * mtritc::random_matrix(500, 3, random);

  const mtritc::Gram kernel(mtritc::simple_kernel(2, /*gamma=*/1.0), X);
  const mtritc::Graph graph(nearest_neighbors(kernel, 5, mtritc::Distance::induced));
  const mtritc::LossOperator M(mtritc::Vector::Ones(500), graph, /*lambda3=*/0.01, Y,
                               mtritc::TargetGraph::shifted, /*lambda4=*/0.01);
  mtritc::Workspace K(kernel, /*bytes=*/1e9);
  const mtritc::Fit fit = fit_path(K, M, Y, {{.lambda1 = 10, .lambda2 = 1}}, {})[0];

  const Matrix X_new = mtritc::random_matrix(100, 2, random);
  const Matrix predicted = mtritc::Expansion(kernel, fit.B)(X_new) * fit.U.transpose();
  const double error = (predicted - truth(X_new)).norm() / truth(X_new).norm();
  std::printf("latent rank %td, relative error %.3f\n", fit.U.cols(), error);
  return fit.U.cols() == 2 && error < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
