#include "bindings/bindings.hpp"
#include "learning/process.hpp"

namespace mtritc::learning {
namespace {

void bind(py::module_& module) {
  py::class_<TermGradient>(module, "TermGradient", py::module_local())
      .def_readonly("weight", &TermGradient::weight)
      .def_readonly("relevances", &TermGradient::relevances);
  py::class_<Evidence>(module, "Evidence", py::module_local())
      .def_readonly("value", &Evidence::value)
      .def_readonly("noise", &Evidence::noise)
      .def_readonly("terms", &Evidence::terms);
  py::class_<LeaveOneOut>(module, "LeaveOneOut", py::module_local())
      .def_readonly("alpha", &LeaveOneOut::alpha)
      .def_readonly("precision", &LeaveOneOut::precision);

  module.def("block_evidence", [](const Kernel& kernel, const MatrixView& X, const Vector& noise,
                                  const MatrixView& Y, const std::vector<Indices>& blocks,
                                  double freedom) {
    return without_gil([&] { return block_evidence(kernel, X, noise, Y, blocks, freedom); });
  });
  py::class_<Process>(module, "Process", py::module_local())
      .def(py::init([](const Kernel& kernel, const MatrixView& X, const Vector& noise) {
             return without_gil([&] { return Process(kernel, X, noise); });
           }),
           "terms"_a, "X"_a, "noise"_a)
      .def("leave_one_out",
           [](const Process& process, const MatrixView& Y) {
             return without_gil([&] { return process.leave_one_out(Y); });
           })
      .def("complete", [](const Process& process, const MatrixView& Y, const MatrixView& omega) {
        return without_gil([&] { return process.complete(Y, omega); });
      });
}

const Submodule registered("learning", &bind);

}  // namespace
}  // namespace mtritc::learning
