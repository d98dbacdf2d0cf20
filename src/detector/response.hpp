#pragma once

#include "core/matrix.hpp"
#include "detector/electronics.hpp"
#include "detector/field_response.hpp"

namespace wirespeed {

/// ADC counts, as [m][tick], on the wire m pitches to either side of one electron that is spread evenly over a strip.
/// It is what deconvolution divides out.
/// \param spng_slips  repeat two slips of SPNG's: path positions cut off, not rounded, and a scale of 1500/1499
Matrix<double> strip_response(FieldResponse const& field, int plane, Electronics const& electronics, bool spng_slips);

} // namespace wirespeed
