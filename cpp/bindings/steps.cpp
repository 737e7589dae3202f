// The solver's two steps on a dense H, for mtritc.ops.
#include "solver/steps.hpp"

#include "bindings/bindings.hpp"
#include "linalg/dense_reduction.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

Matrix finite(Matrix result) {
  require(result.allFinite(), "The result overflows. Scale the arguments.");
  return result;
}

Matrix dense_structure_step(const MatrixView& H, const MatrixView& R, const MatrixView& Z,
                            const Vector& weights) {
  require(H.rows() == H.cols() && R.rows() == H.rows() && Z.rows() == H.rows() &&
              weights.size() == Z.cols(),
          "The shapes must be H (m, m), R (m, Q), Z (m, k) and U (Q, k).");
  return without_gil(
      [&] { return finite(solve_structure({inner(R, Z), inner(Z, product(H, Z)), {}}, weights)); });
}

Matrix dense_latent_step(const MatrixView& H, const MatrixView& R, const MatrixView& U,
                         double lambda1) {
  require(H.rows() == H.cols() && R.rows() == H.rows() && U.rows() == R.cols(),
          "The shapes must be H (m, m), R (m, Q) and U (Q, k).");
  return without_gil([&] {
    const DenseReduction rotation(H);
    require(Tridiagonal(rotation.tridiagonal()).make_definite() < 1e-8,
            "H is not positive semi-definite.");
    return finite(rotation.rotate_back(
        solve_latent({rotation.tridiagonal(), rotation.rotate(R)}, U, lambda1)));
  });
}

}  // namespace

void bind_steps(py::module_& module) {
  module.def("solve_structure", &dense_structure_step, "H"_a, "R"_a, "Z"_a, "weights"_a);
  module.def("solve_latent", &dense_latent_step, "H"_a, "R"_a, "U"_a, "lambda1"_a);
}

}  // namespace mtritc
