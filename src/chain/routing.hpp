#pragma once

#include "backend/backend.hpp"
#include "detector/detector.hpp"

#include <optional>
#include <vector>

/// From a frame's channels to the anodes' rows, and back.
namespace wirespeed {

/// The part of a frame that belongs to one anode.
struct AnodeShare {
    Anode const* anode;
    Samples adc;                  ///< the shortest range of the frame's rows that has all of this anode's
    std::vector<int> source_rows; ///< as FrameJob takes them

    int missing_channels() const;
};

/// Refuses repeated channels, and those that the detector does not have.
/// \param only  the ident of the one anode that is wanted
std::vector<AnodeShare> share_out(Detector const& detector, FrameInfo const& info, Samples const& adc,
                                  std::optional<int> only);

/// Refuses a NaN or an infinity, naming its channel and tick. It does not look at samples on a card.
void check_finite(AnodeShare const& share);

/// One anode's result, with its rows in the order of their channels. Its `info` has only those, and the masks "bad",
/// "dead" and "noisy" if the back end found such rows.
ChargeFrame unpack(PackedCharge const& packed, std::vector<std::int32_t> const& row_channels, int ticks);

/// The rows of all the parts, in the order of their channels.
ChargeFrame merge(std::vector<ChargeFrame> parts);

} // namespace wirespeed
