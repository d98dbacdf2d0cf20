#pragma once

#include "runtime/frame_job.hpp"
#include "steps/anode_plan.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace wirespeed {

/// What the steps found in one anode's frame, as masks: "bad" with its reasons "dead", "noisy", "garbled", "stuck" and
/// "dip", and "saturated". Refuses a sample that they found not to be finite.
/// \param ticks  as recorded;  first_tick  of the samples within their frame, for that message
std::vector<ChannelMask> found_masks(PackedCharge const& packed, std::span<std::int32_t const> row_channels, int ticks,
                                     TickRatio ratio, std::int64_t first_tick);

/// The reasons to doubt one anode's result.
std::vector<std::string> doubts_about(ChargeFrame const& result, PackedCharge const& packed, AnodePlan const& plan,
                                      int ident);

} // namespace wirespeed
