#include "sim/score.hpp"

#include "core/check.hpp"

#include <cmath>
#include <map>

namespace wirespeed::sim {
namespace {

/// Of row `row`, or zeros if that is -1.
std::vector<double> pixels(FrameView frame, int row, int slices)
{
    std::vector<double> means(slices);
    int const first = frame.info.first_tick;
    int const end = row < 0 ? 0 : std::min(first + frame.samples.ticks, slices * ticks_per_slice);
    for (int tick = std::max(first, 0); tick < end; ++tick) {
        float const sample = frame.samples.at(row, tick - first);
        if (!std::isfinite(sample)) {
            refuse("channel {}, tick {}: the sample is {}", frame.info.channels[row], tick - first, sample);
        }
        means[tick / ticks_per_slice] += sample / double{ticks_per_slice};
    }
    return means;
}

} // namespace

double Tally::ratio(double part, double whole)
{
    return whole != 0 ? part / whole : NAN;
}

void tally(Detector const& detector, FrameView result, FrameView truth, PerPlane<Tally>& tallies,
           std::set<int> const& left_out)
{
    struct RowPair {
        int result = -1;
        int truth = -1;
    };
    std::map<int, RowPair> rows;
    for (int row = 0; row < result.samples.rows; ++row) {
        rows[result.info.channels[row]].result = row;
    }
    for (int row = 0; row < truth.samples.rows; ++row) {
        rows[truth.info.channels[row]].truth = row;
    }

    std::erase_if(rows, [&](auto const& row) { return left_out.contains(row.first); });
    int const slices = std::max(truth.info.first_tick + truth.samples.ticks, 0) / ticks_per_slice;
    for (auto const& [channel, pair] : rows) {
        Tally& sums = tallies[detector.locate(channel).plane];
        std::vector<double> const found = pixels(result, pair.result, slices);
        std::vector<double> const expected = pixels(truth, pair.truth, slices);
        for (int slice = 0; slice < slices; ++slice) {
            sums.result += found[slice];
            sums.truth += expected[slice];
            sums.difference += std::abs(found[slice] - expected[slice]);
            sums.lit_in_result += found[slice] > lit_level ? 1 : 0;
            sums.lit_in_truth += expected[slice] > lit_level ? 1 : 0;
            sums.lit_in_both += found[slice] > lit_level && expected[slice] > lit_level ? 1 : 0;
        }
        sums.pixels += slices;
    }
}

} // namespace wirespeed::sim
