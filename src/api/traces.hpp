#pragma once

#include "io/dense_frame.hpp"

#include <memory_resource>
#include <vector>

namespace wirespeed {

/// Borrows consecutive samples of one channel.
struct AdcTrace {
    std::int32_t channel;
    std::int32_t first_tick;
    Samples samples; ///< one row

    std::int64_t end_tick() const { return std::int64_t{first_tick} + samples.ticks; }
};

/// One row for each channel, from the earliest tick to the latest. The ticks that a channel lacks are in the mask
/// "bad". Refuses traces that overlap.
/// \param info  all but the channels and the first tick
DenseFrame join_traces(FrameInfo info, std::vector<AdcTrace> traces, std::pmr::memory_resource* memory);

} // namespace wirespeed
