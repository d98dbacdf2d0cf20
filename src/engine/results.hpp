#pragma once

#include "engine/admission.hpp"

#include <cstdint>
#include <span>
#include <vector>

/// From the anodes' rows back to a frame's channels.
namespace wirespeed {

/// One anode's result, with its rows in the order of their channels. Its `info` has only those.
/// \param packed  empty for a frame of no ticks
/// \param bad     sorted spans, whose charge is left out
ChargeFrame collect_rows(PackedCharge const& packed, AnodeShare const& share, int ticks, bool has_wiener,
                         std::span<MaskedSpan const> bad = {});

/// The frame's result, from those of its anodes.
ChargeFrame assemble(AdmittedFrame const& admitted, std::vector<ChargeFrame> parts);

} // namespace wirespeed
