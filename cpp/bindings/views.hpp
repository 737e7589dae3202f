// How NumPy arrays become read-only Eigen views. pybind11's own conversion clears the error of a
// copy that fails, so that running out of memory would be reported as a TypeError.
#pragma once

#include <pybind11/eigen.h>

#include <optional>

#include "common/matrix.hpp"

namespace pybind11::detail {

template <class Plain>
class ViewCaster {
  using Scalar = typename Plain::Scalar;
  using View = Eigen::Ref<const Plain>;
  using Contiguous = array_t<Scalar, array::c_style | array::forcecast>;
  static constexpr bool kVector = Plain::IsVectorAtCompileTime;
  static constexpr auto kItem = static_cast<ssize_t>(sizeof(Scalar));

 public:
  static constexpr auto name = const_name("numpy.ndarray");
  template <class T>
  using cast_op_type = detail::cast_op_type<T>;
  operator View*() { return &*view_; }
  operator View&() { return *view_; }

  bool load(handle source, bool convert) {
    if (isinstance<array_t<Scalar>>(source) && borrow(reinterpret_borrow<array>(source)))
      return true;
    if (!convert) return false;
    try {
      const Contiguous copy(reinterpret_borrow<object>(source));
      loader_life_support::add_patient(copy);
      return borrow(copy);
    } catch (const error_already_set& error) {
      if (error.matches(PyExc_MemoryError)) throw;
      return false;
    }
  }

 private:
  /// Views `data` where it lies, if its strides allow. One dimension makes a column.
  bool borrow(const array& data) {
    if (data.ndim() < 1 || data.ndim() > (kVector ? 1 : 2)) return false;
    const ssize_t rows = data.shape(0);
    const ssize_t cols = data.ndim() == 2 ? data.shape(1) : 1;
    const ssize_t stride = rows > 1 && cols > 0 ? data.strides(0) : cols * kItem;
    if (rows > 0 && cols > 1 && data.strides(1) != kItem) return false;
    if (stride % kItem != 0 || stride < cols * kItem || (kVector && stride != kItem)) return false;
    const auto* first = static_cast<const Scalar*>(data.data());
    if constexpr (kVector) {
      view_.emplace(Eigen::Map<const Plain>(first, rows));
    } else {
      using Stride = Eigen::OuterStride<>;
      view_.emplace(Eigen::Map<const Plain, 0, Stride>(first, rows, cols, Stride(stride / kItem)));
    }
    return true;
  }

  std::optional<View> view_;
};

template <>
class type_caster<mtritc::MatrixView> : public ViewCaster<mtritc::Matrix> {};
template <>
class type_caster<Eigen::Ref<const mtritc::IndexMatrix>> : public ViewCaster<mtritc::IndexMatrix> {
};
template <>
class type_caster<Eigen::Ref<const mtritc::Vector>> : public ViewCaster<mtritc::Vector> {};

}  // namespace pybind11::detail
