#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/views.hpp"
#include "common/monitor.hpp"

namespace mtritc {

namespace py = pybind11;
using py::literals::operator""_a;

/// Runs `work` without the GIL. Ctrl-C cancels it, and `progress`, unless it is None, is called now
/// and then with the number of steps finished since the last time.
template <class Work>
auto without_gil(Work work, const py::object& progress = py::none()) {
  const Monitor monitor([&](Index steps) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (steps > 0 && !progress.is_none()) progress(steps);
  });
  const py::gil_scoped_release released;
  return work();
}

// Every class is py::module_local, so that modules for several instruction sets can be loaded at
// once.
void bind_kernels(py::module_& module);
void bind_graphs(py::module_& module);
void bind_fit(py::module_& module);
void bind_steps(py::module_& module);

/// A static one of these adds a submodule, which `bind` fills after the main module is complete.
struct Submodule {
  Submodule(const char* name, void (*bind)(py::module_&)) noexcept;
};

}  // namespace mtritc
