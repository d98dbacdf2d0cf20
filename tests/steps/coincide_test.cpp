#include "steps/slow_stages.hpp"
#include "support/toy_processor.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wirespeed::test {
namespace {

// A card takes such planes in parts.
TEST_P(ToyProcessor, FindsCoincidencesInPlanesOfThousandsOfRows)
{
    Processor processor(options("robust"), toy_description(R"({
        local wide(plane, count) = plane { wires: count, half_width_mm: 4400, first_mm: -4396.5 },
        local usual = super.wires[0],
        wires: [usual { conductors_per_face: 1760, U: wide(usual.U, 1786), V: wide(usual.V, 1786), W: wide(usual.W, 1600) }],
        presets+: { robust+: { coherent_removal: null, screening: null } + {
            [plane]+: { threshold+: { factor: 1 } } for plane in ['U', 'V', 'W'] } } })"));
    Anode const& anode = processor.detector().anode(0);
    Matrix<std::int16_t> const adc = toy_adc(anode.rows(), 40, 6);
    Taps taps;
    processor.process(channels_from(0, anode.rows()), Samples::of(adc.view()), &taps);

    auto const tap = [&](std::string_view stage, int plane) {
        return as_matrix(taps.at(fmt::format("{}_{}", stage, plane_names[plane])));
    };
    std::vector<Cell> const cells = find_cells(anode.wires, anode.planes, 0);
    for (int plane = 0; plane < plane_count; ++plane) {
        Matrix<double> seen = tap("mp2", plane);
        std::ranges::transform(seen.flat(), tap("mp3", plane).flat(), seen.flat().begin(), std::plus());
        EXPECT_TRUE(seen == coincide_slowly(cells, {tap("tight", 0), tap("tight", 1), tap("tight", 2)}, plane));
        EXPECT_GT(std::ranges::count(seen.view().row_range(seen.rows() - 20, 20).flat(), 1), 0);
    }
}

} // namespace
} // namespace wirespeed::test
