// The vertical-drift and far detectors, against facts of their data files.

#include "core/units.hpp"
#include "detector/channels.hpp"
#include "support/support.hpp"

#include <map>
#include <numeric>

namespace wirespeed::test::shipped {
namespace {

using testing::ElementsAre;

class Shipped : public ReferenceTest {};

TEST_F(Shipped, StripsThatCrossBothHalvesAreOneOpenRow)
{
    Detector const pdvd(read_description("pdvd"), Detector::Needs::wires);
    ASSERT_EQ(pdvd.anodes().size(), 8U);
    for (Anode const& anode : pdvd.anodes()) {
        for (int const plane : {0, 1}) {
            std::vector<std::int32_t> expected(476);
            std::iota(expected.begin(), expected.end(),
                      3072 * (anode.ident() / 2) + 476 * (anode.ident() % 2) + 952 * plane);
            EXPECT_EQ(anode.planes[plane].channels, expected);
            EXPECT_THAT(anode.planes[plane].groups, ElementsAre(RowGroup{0, 476, false}));
            EXPECT_NEAR(std::ranges::max(anode.conductor_lengths(plane)), 1720, 1);
            EXPECT_NEAR(anode.wires.faces[1][plane].pitch(), 7.65, 0.01);
        }
        EXPECT_THAT(anode.planes[2].groups, ElementsAre(RowGroup{0, 292, false}, RowGroup{292, 292, false}));
    }
}

TEST_F(Shipped, ProtoDuneVdHasTwoKindsOfElectronics)
{
    Detector const pdvd(read_description("pdvd-data"));
    std::array<std::map<std::size_t, int>, 2> group_sizes; // at the bottom and at the top
    for (int ident = 0; ident < 8; ++ident) {
        for (std::vector<int> const& group : noise_groups(pdvd, ident)) {
            ++group_sizes[ident / 4][group.size()];
        }
        EXPECT_EQ(pdvd.description().ratio_of(ident, 512), (ident < 4 ? TickRatio{125, 128} : TickRatio()));
        EXPECT_EQ(pdvd.description().ratio_of(ident, 500), TickRatio());
    }
    using Sizes = std::map<std::size_t, int>;
    EXPECT_EQ(group_sizes[0], (Sizes{{16, 48}, {30, 16}, {32, 80}, {48, 48}}));
    EXPECT_EQ(group_sizes[1], (Sizes{{30, 16}, {32, 128}, {64, 24}}));
    EXPECT_EQ(pdvd.description().bad_channels.size(), 147U);

    Electronics const& top = pdvd.description().anode(6).electronics;
    EXPECT_NEAR(top.gain / (units::millivolt / units::femtocoulomb), 7.21 * 1.36, 0.01);
    EXPECT_NEAR(top.response(10 * units::us) / top.gain, 0.127, 0.001);
}

TEST_F(Shipped, TheWholeFarDetectorFollowsFromTwoAnodes)
{
    Detector const whole(read_description("fdhd-full"), Detector::Needs::wires);
    ASSERT_EQ(whole.anodes().size(), 150U);
    EXPECT_EQ(whole.ident_of(383'999), 149);
    EXPECT_NEAR(whole.anode(0).wires.faces[0][2].x(), -7240.5, 0.1);
    PlanePoint farthest;
    for (Wire const& wire : whole.anode(149).wires.faces[0][0].wires()) {
        farthest = {std::max({farthest.z, wire.tail.z, wire.head.z}), std::max({farthest.y, wire.tail.y, wire.head.y})};
    }
    EXPECT_NEAR(farthest.z, 58'080.0, 2);
    EXPECT_NEAR(farthest.y, 6001.2, 2);
    EXPECT_EQ(whole.description().usual.simulation.value().volumes.size(), 200U);

    Description wrong = whole.description();
    wrong.wires.copies[7].original = 12;
    EXPECT_THAT([&] { Detector(wrong, Detector::Needs::wires); }, is_refused_with("no anode 12 to copy"));
}

} // namespace
} // namespace wirespeed::test::shipped
