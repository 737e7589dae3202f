#include "bindings/bindings.hpp"
#include "svr/path.hpp"

namespace mtritc::svr {
namespace {

template <class Path>
std::vector<Fit> solve_path(Path& path, double C, double epsilon, const py::object& progress) {
  return without_gil([&] { return path.solve(C, epsilon); }, progress);
}

void bind(py::module_& module) {
  py::enum_<Stop>(module, "Stop", py::module_local())
      .value("converged", Stop::converged)
      .value("precision_limit", Stop::precision_limit)
      .value("iteration_limit", Stop::iteration_limit);
  py::class_<PathOptions>(module, "PathOptions", py::module_local())
      .def(py::init<double, Index, double>(), "tol"_a, "max_iter"_a, "cache_bytes"_a);
  py::class_<Fit>(module, "Fit", py::module_local())
      .def_readonly("beta", &Fit::beta)
      .def_readonly("intercept", &Fit::intercept)
      .def_readonly("predictions", &Fit::predictions)
      .def_readonly("iterations", &Fit::iterations)
      .def_readonly("stop", &Fit::stop)
      .def_readonly("kernel_weights", &Fit::kernel_weights)
      .def_readonly("gap", &Fit::gap);

  // A path keeps its Grams alive, for the tables that they borrow.
  py::class_<SvrPath>(module, "SvrPath", py::module_local())
      .def(py::init([](const Gram& gram, const MatrixView& Y, const Matrix& weights,
                       const PathOptions& options, bool reused) {
             return without_gil([&] { return SvrPath(gram, {Y, weights}, options, reused); });
           }),
           "gram"_a, "Y"_a, "weights"_a, "options"_a, "reused"_a, py::keep_alive<1, 2>())
      .def("solve", &solve_path<SvrPath>, "C"_a, "epsilon"_a, "progress"_a = py::none());
  py::class_<MultipleKernelPath>(module, "MultipleKernelPath", py::module_local())
      .def(py::init([](const std::vector<Gram>& grams, const MatrixView& Y, const Matrix& weights,
                       const PathOptions& options, bool normalize) {
             return without_gil(
                 [&] { return MultipleKernelPath(grams, {Y, weights}, options, normalize); });
           }),
           "grams"_a, "Y"_a, "weights"_a, "options"_a, "normalize"_a, py::keep_alive<1, 2>())
      .def("solve", &solve_path<MultipleKernelPath>, "C"_a, "epsilon"_a, "progress"_a = py::none())
      .def("kernel_scales", &MultipleKernelPath::kernel_scales);
}

const Submodule registration("svr", bind);

}  // namespace
}  // namespace mtritc::svr
