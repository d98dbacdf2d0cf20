#pragma once

#include "core/grid.hpp"

#include <vector>

namespace wirespeed {

/// The cold amplifier and the digitiser behind it.
struct Electronics {
    double gain = 0;     ///< peak voltage for each electron, with any later stage's gain
    double shaping = 0;  ///< ns
    double tick = 0;     ///< ns
    TickRatio recording; ///< if the digitiser's own tick is longer than `tick`
    int adc_bits = 0;
    double adc_low = 0; ///< the voltages at the ends of the digitiser's range
    double adc_high = 0;

    double recorded_tick() const { return tick * recording.processed / recording.recorded; }

    /// The voltage `time` ns after one electron's charge arrives.
    double response(double time) const;

    /// The response at the centres of `count` bins of `period` ns.
    std::vector<double> sampled_response(double period, int count) const;
};

} // namespace wirespeed
