#pragma once

#include "sim/score.hpp"

#include <filesystem>
#include <string>

namespace wirespeed {

struct ScoreJob {
    std::filesystem::path result;
    std::filesystem::path truth;
    std::string tag; ///< of the result, as FrameReader takes it

    /// It tells which plane a channel is in. If empty: the one in the truth's or the result's provenance, or else pdhd.
    std::string detector;
    bool only_live = false; ///< leave out the channels that are in the result's mask "bad"
};

struct Scores {
    int frames = 0;
    PerPlane<sim::Tally> planes;
};

/// Adds one frame to `scores`.
void add_to_scores(Detector const& detector, sim::FrameView result, sim::FrameView truth, bool only_live,
                   Scores& scores);

/// Pairs the frames of the two files in order, and adds them all up.
Scores score(ScoreJob const& job);

} // namespace wirespeed
