#pragma once

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
#define MTRITC_X86
#endif

namespace mtritc {

/// While one exists, this thread's results below 2.3e-308 are zero. Products of a narrow kernel's
/// values get there, and some x86 CPUs are far slower on subnormal numbers.
/// Nothing in its scope may poll the Monitor, which can run the caller's code.
class FlushSubnormals {
 public:
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
#ifdef MTRITC_X86
  FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  FlushSubnormals() {}  // not trivial, so that a guard is no unused variable
#endif
};

}  // namespace mtritc
