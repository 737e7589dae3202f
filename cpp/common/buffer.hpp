#pragma once

#include <memory>
#include <new>

#include "common/matrix.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace mtritc {

/// An uninitialised array, aligned to cache lines. A large one asks for huge pages: touching a
/// kernel matrix in 4 kB pages takes about as long as computing it.
template <class T>
class Buffer {
 public:
  explicit Buffer(Index count = 0) {
    constexpr std::size_t kHugePage = std::size_t{1} << 21U;
    constexpr std::size_t kLarge = 4 * kHugePage;  // less would waste much of its last page
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    const std::align_val_t alignment{bytes >= kLarge ? kHugePage : 64};
    data_ = {static_cast<T*>(::operator new(bytes, alignment)), Free{alignment}};
#ifdef __linux__
    if (bytes >= kLarge) madvise(data_.get(), bytes, MADV_HUGEPAGE);
#endif
  }

  [[nodiscard]] T* data() const { return data_.get(); }

 private:
  struct Free {
    std::align_val_t alignment;
    void operator()(T* data) const { ::operator delete(data, alignment); }
  };
  std::unique_ptr<T, Free> data_;
};

}  // namespace mtritc
