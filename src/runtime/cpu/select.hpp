#pragma once

#include "core/buffer.hpp"

#include <cstdint>
#include <span>

namespace wirespeed::cpu {

/// The lower median of one or more finite values.
float median(std::span<std::int16_t const> values, Buffer& scratch);
float median(std::span<float const> values, Buffer& scratch);

/// The one that has `rank` of the others before it in order.
float select(std::span<float const> values, int rank, Buffer& scratch);

} // namespace wirespeed::cpu
