#pragma once

#include "engine/admission.hpp"

#include <cstdint>
#include <span>
#include <vector>

/// From the anodes' rows back to a frame's channels.
namespace wirespeed {

/// One anode's result, with its rows in the order of their channels. Its `info` has only those, and the masks "bad",
/// "dead" and "noisy" if the steps found such rows. Refuses a sample that they found not to be finite.
/// \param first_tick  of the samples within their frame, for that message
ChargeFrame collect_rows(PackedCharge const& packed, std::span<std::int32_t const> row_channels, int ticks,
                         std::int64_t first_tick);

/// The frame's result, from those of its anodes.
ChargeFrame assemble(AdmittedFrame const& admitted, std::vector<ChargeFrame> parts);

} // namespace wirespeed
