// A module of its own, built for any CPU, that says which of the others are safe to import.
#include <pybind11/pybind11.h>

#if defined(MTRITC_HAS_v3) || defined(MTRITC_HAS_v4)
#include <cpuid.h>

namespace {

struct Registers {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

/// All zero if the CPU has no such leaf.
Registers cpuid(unsigned leaf) {
  Registers out;
  __get_cpuid_count(leaf, 0, &out.eax, &out.ebx, &out.ecx, &out.edx);
  return out;
}

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/// XCR0: the registers that the operating system saves. Reading it needs OSXSAVE.
unsigned saved_state() {
  unsigned low = 0;
  unsigned high = 0;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

/// Every feature of x86-64-v2 and v3, as the psABI lists them.
bool runs_v3() {
  constexpr unsigned kXmmAndYmm = 0x06;
  return has_all(cpuid(1).ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT |
                                   bit_CMPXCHG16B | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE |
                                   bit_OSXSAVE) &&
         has_all(cpuid(7).ebx, bit_AVX2 | bit_BMI | bit_BMI2) &&
         has_all(cpuid(0x80000001).ecx, bit_LAHF_LM | bit_LZCNT) &&
         has_all(saved_state(), kXmmAndYmm);
}

[[maybe_unused]] bool runs_v4() {
  constexpr unsigned kMasksAndZmm = 0xE0;
  return runs_v3() &&
         has_all(cpuid(7).ebx,
                 bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) &&
         has_all(saved_state(), kMasksAndZmm);
}

}  // namespace
#endif

PYBIND11_MODULE(_cpu, module) {
  module.def(
      "levels",
      [] {
        pybind11::list levels;
#ifdef MTRITC_HAS_baseline
        levels.append("baseline");
#endif
#ifdef MTRITC_HAS_v3
        if (runs_v3()) levels.append("v3");
#endif
#ifdef MTRITC_HAS_v4
        if (runs_v4()) levels.append("v4");
#endif
        return levels;
      },
      "The instruction sets that were built and that this machine runs, with the fastest last.");
}
