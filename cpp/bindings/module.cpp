#include <map>
#include <string>
#include <utility>

#include "bindings/bindings.hpp"
#include "common/parallel.hpp"

namespace mtritc {
namespace {

auto& submodules() {
  static std::map<std::string, void (*)(py::module_&)> binders;
  return binders;
}

}  // namespace

Submodule::Submodule(const char* name, void (*bind)(py::module_&)) noexcept {
  submodules()[name] = bind;
}

}  // namespace mtritc

PYBIND11_MODULE(MTRITC_MODULE, module) {
  // Where Python cannot allocate a list or a tuple, pybind11 throws an error of its own on top.
  pybind11::register_local_exception_translator([](std::exception_ptr error) {
    if (PyErr_ExceptionMatches(PyExc_MemoryError) == 0) std::rethrow_exception(std::move(error));
  });
  module.def("thread_count", &mtritc::thread_count);
  module.def("limit_threads", &mtritc::limit_threads);
#ifdef _OPENMP
  module.attr("has_openmp") = true;
#else
  module.attr("has_openmp") = false;
#endif
  mtritc::bind_kernels(module);
  mtritc::bind_graphs(module);
  mtritc::bind_fit(module);
  mtritc::bind_steps(module);
  for (const auto& [name, bind] : mtritc::submodules()) {
    auto submodule = module.def_submodule(name.c_str());
    bind(submodule);
  }
}
