#pragma once

#include "common/matrix.hpp"

namespace mtritc {

enum class Precision : std::uint8_t { float32, float64 };

constexpr Index entry_bytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

}  // namespace mtritc
