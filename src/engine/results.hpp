#pragma once

#include "engine/admission.hpp"

#include <cstdint>
#include <span>
#include <vector>

/// From the anodes' rows back to a frame's channels.
namespace wirespeed {

/// One anode's result, with its rows in the order of their channels. Its `info` has only those.
/// \param bad  sorted spans, whose charge is left out
ChargeFrame collect_rows(PackedCharge const& packed, std::span<std::int32_t const> row_channels, int ticks,
                         std::span<MaskedSpan const> bad = {});

/// The frame's result, from those of its anodes.
ChargeFrame assemble(AdmittedFrame const& admitted, std::vector<ChargeFrame> parts);

} // namespace wirespeed
