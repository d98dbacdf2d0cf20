#pragma once

#include "detector/detector.hpp"

#include <vector>

namespace wirespeed {

/// The rows of an anode that pick up the same noise, each group in the order of its channels or of its list. They are
/// the description's "groups", or else its "boards", or else each plane of each board in its channel map. With none of
/// those, 48 consecutive channels are taken for a board. A group of more than `BoardLayout::most_channels` is divided.
std::vector<std::vector<int>> noise_groups(Detector const& detector, int anode_ident);

/// For each row of an anode: the RMS that its wire and its calibration should give, in ADC counts. Empty if the
/// description does not say.
std::vector<double> expected_noise(Detector const& detector, int anode_ident);

} // namespace wirespeed
