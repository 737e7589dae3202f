#include "baselines/msvr.hpp"
#include "baselines/mtfl.hpp"
#include "bindings/bindings.hpp"

namespace mtritc::baselines {
namespace {

template <class Solver>
Summary solve_path_point(Solver& solver, double first, double second, double tolerance,
                         Index max_iterations, const py::object& progress) {
  return without_gil([&] { return solver.solve(first, second, tolerance, max_iterations); },
                     progress);
}

void bind(py::module_& module) {
  py::class_<Summary>(module, "Summary", py::module_local())
      .def_readonly("objective", &Summary::objective)
      .def_readonly("error", &Summary::error)
      .def_readonly("iterations", &Summary::iterations)
      .def_readonly("converged", &Summary::converged);

  // A later solve overwrites the solvers' matrices, so Python gets copies.
  constexpr auto copy = py::return_value_policy::copy;
  py::class_<Msvr>(module, "Msvr", py::module_local())
      .def(py::init([](const Gram& gram, double bytes, const MatrixView& Y, const Vector& weights) {
             return without_gil([&] { return std::make_unique<Msvr>(gram, bytes, Y, weights); });
           }),
           "gram"_a, "bytes"_a, "Y"_a, "weights"_a, py::keep_alive<1, 2>())
      .def("solve", &solve_path_point<Msvr>)
      .def("coefficients", &Msvr::coefficients)
      .def("intercept", &Msvr::intercept)
      .def("residuals", &Msvr::residuals, copy);

  py::class_<Mtfl>(module, "Mtfl", py::module_local())
      .def(py::init([](const MatrixView& X, const MatrixView& Y, const Vector& weights) {
             return without_gil([&] { return std::make_unique<Mtfl>(X, Y, weights); });
           }),
           "X"_a, "Y"_a, "weights"_a)
      .def("solve", &solve_path_point<Mtfl>)
      .def("shared", &Mtfl::shared, copy)
      .def("outliers", &Mtfl::outliers, copy);
}

const Submodule registered("baselines", &bind);

}  // namespace
}  // namespace mtritc::baselines
