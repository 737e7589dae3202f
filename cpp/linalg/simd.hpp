// Vectors as wide as the registers, on GCC's and Clang's vector extensions. These compile any width
// for any CPU, so MTRITC_VECTOR_BITS can test the widest code on a machine that lacks AVX-512.
#pragma once

#include <cstring>

#include "common/matrix.hpp"

#ifndef MTRITC_VECTOR_BITS
#if defined(__AVX512F__)
#define MTRITC_VECTOR_BITS 512
#elif defined(__AVX__)
#define MTRITC_VECTOR_BITS 256
#else
#define MTRITC_VECTOR_BITS 128
#endif
#endif

namespace mtritc::simd {

constexpr Index kVectorBytes = MTRITC_VECTOR_BITS / 8;

/// AVX-512 has 32 registers where the narrower sets have 16, so its blocks of sums are larger.
constexpr bool kWide = kVectorBytes == 64;

template <class T>
constexpr Index kLanes = kVectorBytes / static_cast<Index>(sizeof(T));

/// `Type` holds Lanes numbers, and has +, − and * lane by lane.
template <class T, Index Lanes = kLanes<T>>
struct Packets {
#ifdef __GNUC__
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;

  static EIGEN_ALWAYS_INLINE Type broadcast(T value) { return value - Type{}; }
  static EIGEN_ALWAYS_INLINE Type load(const T* from) {
    Type packet;
    std::memcpy(&packet, from, sizeof(Type));
    return packet;
  }
  static EIGEN_ALWAYS_INLINE void store(T* to, const Type& packet) {
    std::memcpy(to, &packet, sizeof(Type));
  }
  static EIGEN_ALWAYS_INLINE Type abs(const Type& packet) {
    using Bits = decltype(packet < Type{});
    return (Type)((Bits)packet & ~(Bits)broadcast(static_cast<T>(-0.0)));
  }
  /// `packet`, negated in the lanes where `sign` has its sign bit set.
  static EIGEN_ALWAYS_INLINE Type times_sign(const Type& packet, const Type& sign) {
    using Bits = decltype(packet < Type{});
    return (Type)((Bits)packet ^ ((Bits)sign & (Bits)broadcast(T{-0.0})));
  }
  /// `packet` in the lanes where a and b are equal, and zero in the others.
  static EIGEN_ALWAYS_INLINE Type where_equal(const Type& packet, const Type& a, const Type& b) {
    return a == b ? packet : Type{};
  }
#else  // MSVC has no vector extensions
  using Type = Eigen::Array<T, Lanes, 1>;

  static EIGEN_ALWAYS_INLINE Type broadcast(T value) { return Type::Constant(value); }
  static EIGEN_ALWAYS_INLINE Type load(const T* from) { return Eigen::Map<const Type>(from); }
  static EIGEN_ALWAYS_INLINE void store(T* to, const Type& packet) {
    Eigen::Map<Type>{to} = packet;
  }
  static EIGEN_ALWAYS_INLINE Type abs(const Type& packet) { return packet.abs(); }
  static EIGEN_ALWAYS_INLINE Type times_sign(const Type& packet, const Type& sign) {
    return (sign < 0).select(-packet, packet);
  }
  static EIGEN_ALWAYS_INLINE Type where_equal(const Type& packet, const Type& a, const Type& b) {
    return (a == b).select(packet, 0);
  }
#endif
};

}  // namespace mtritc::simd
