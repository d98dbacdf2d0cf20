#pragma once

#include "workflows/inspection/survey.hpp"

#include <map>

namespace wirespeed::inspection {

/// What a survey comes to, for the whole detector.
struct Conclusions {
    bool is_good = false;
    std::string verdict;
    std::vector<std::int32_t> bad_channels; ///< in most frames, and not listed yet; ascending
    std::vector<double> lines_khz;          ///< of all the planes, ascending
    /// Fitted to the typical channels. What they cannot tell is the description's; empty if that does not say either.
    std::optional<ExpectedNoise> noise;
    std::map<int, ExpectedNoise> own_noise; ///< likewise, for each anode that has electronics of its own
};

/// \param preset  the one that the frames were processed with
Conclusions conclude(Survey const& survey, std::string const& preset);

/// Adds a frequency in its place, unless the chain would take one of the others for it.
void add_line(std::vector<double>& lines_khz, double khz);

} // namespace wirespeed::inspection
