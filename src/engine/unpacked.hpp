#pragma once

#include "core/packed.hpp"
#include "io/dense_frame.hpp"

#include <memory_resource>

namespace wirespeed {

/// Unpacks a frame on the CPU, for those who want to see its samples. Its channels ascend. Its gaps are zeros, and are
/// in the mask "bad".
DenseFrame unpacked(FrameInfo const& info, PackedSamples const& samples,
                    std::pmr::memory_resource* memory = std::pmr::get_default_resource());

} // namespace wirespeed
