#include "bindings/bindings.hpp"
#include "evidence/choose.hpp"

namespace mtritc::evidence {
namespace {

void bind(py::module_& module) {
  module.def(
      "choose_lambda1",
      [](Workspace& K, const Vector& weights, const MatrixView& Y, const Indices& original,
         double samples, const Penalty& penalty) {
        return without_gil(
            [&] { return choose_lambda1(K, weights, Y, original, samples, penalty); });
      },
      "K"_a, "weights"_a, "Y"_a, "original"_a, "samples"_a, "penalty"_a);
}

const Submodule registered("evidence", &bind);

}  // namespace
}  // namespace mtritc::evidence
