// The real ProtoDUNE-HD files, against values from Wire-Cell's own arrays.

#include "core/units.hpp"
#include "detector/cells.hpp"
#include "detector/channels.hpp"
#include "detector/response.hpp"
#include "support/support.hpp"

#include <numeric>
#include <set>

namespace wirespeed::test {
namespace {

class Pdhd : public ReferenceTest {
  protected:
    static Detector const& detector()
    {
        static Detector const pdhd(read_description("pdhd"));
        return pdhd;
    }
};

TEST_F(Pdhd, RowsFollowTheConductors)
{
    ASSERT_EQ(detector().anodes().size(), 4U);
    for (Anode const& anode : detector().anodes()) {
        std::vector<std::int32_t> expected;
        for (auto const& [first, last] : {std::pair(0, 799), {1199, 800}, {1599, 1200}, {2080, 2559}, {1600, 2079}}) {
            for (int step = 0; step <= std::abs(last - first); ++step) {
                expected.push_back(2560 * anode.ident() + first + (last > first ? step : -step));
            }
        }
        EXPECT_EQ(anode.channels(), expected);
        EXPECT_THAT(anode.planes[0].groups, testing::ElementsAre(RowGroup{0, 800, true}));
        EXPECT_THAT(anode.planes[2].groups, testing::ElementsAre(RowGroup{0, 480, false}, RowGroup{480, 480, false}));
    }
}

TEST_F(Pdhd, ItsChannelMapGivesItsBoards)
{
    Description description = read_description("pdhd-data");
    description.usual.boards.reset();
    for (auto& [ident, anode] : description.exceptions) {
        anode.boards.reset();
    }
    Detector const mapped(description);
    auto const boards = [](Detector const& pdhd, int ident) {
        std::set<std::set<int>> all;
        for (std::vector<int> const& group : noise_groups(pdhd, ident)) {
            all.emplace(group.begin(), group.end());
        }
        return all;
    };
    for (int ident = 0; ident < 4; ++ident) {
        EXPECT_EQ(boards(mapped, ident).size(), 60U);
        EXPECT_TRUE(boards(mapped, ident) == boards(detector(), ident)) << ident;
    }
}

TEST_F(Pdhd, CellsHaveSpngsSums)
{
    Anode const& anode = detector().anode(0);
    std::vector<Cell> const cells = find_cells(anode.wires, anode.planes, 0.5);
    PerPlane<long> sums{};
    for (Cell const& cell : cells) {
        std::ranges::transform(sums, cell, sums.begin(), std::plus());
    }
    EXPECT_EQ(cells.size(), 1'202'881U);
    EXPECT_THAT(sums, testing::ElementsAre(480'496'773, 480'647'385, 577'020'712));
}

TEST_F(Pdhd, ResponseHasSpngsValues)
{
    struct Expected {
        double sum;
        double peak;
        int peak_tick;
    };
    PerPlane<Expected> const expected = {
        {{-0.0063866, 0.0056839, 120}, {-0.0020715, 0.0055489, 125}, {0.1450317, 0.0206765, 132}}};
    for (int plane = 0; plane < plane_count; ++plane) {
        Matrix<double> const response =
            strip_response(detector().field_response(0), plane, detector().description().usual.electronics, true);
        ASSERT_EQ(response.rows(), 11);
        ASSERT_EQ(response.columns(), 300);
        double const one_side = std::reduce(response.flat().begin(), response.flat().end());
        EXPECT_NEAR(2 * one_side - std::reduce(response[0].begin(), response[0].end()), expected[plane].sum, 1e-7);
        EXPECT_NEAR(response[0][expected[plane].peak_tick], expected[plane].peak, 1e-7);
        EXPECT_EQ(std::ranges::max_element(response[0]) - response[0].begin(), expected[plane].peak_tick);
    }
}

TEST_F(Pdhd, AWoundAnodeHasTheFilesWires)
{
    double const angle = 35.707 * units::degree;
    AnodeWires const wound = wind({.centre_x = -3574.955,
                                   .centre_z = 1152.3635,
                                   .bottom = 76.1,
                                   .conductors_per_face = 400,
                                   .planes = {{{1148, 52.765, 4.669, angle, 1153.365, -1145.449, 6066.70},
                                               {1148, 47.850, 4.669, -angle, 1150.013, -1146.754, 6063.35},
                                               {480, 42.935, 4.792, 0, 1150, -1147.76, 6060.00}}}});
    for (int index = 0; index < 2 * plane_count; ++index) {
        WirePlane const& ours = wound.faces[index / plane_count][index % plane_count];
        WirePlane const& real = detector().anode(0).wires.faces[index / plane_count][index % plane_count];
        ASSERT_EQ(ours.size(), real.size());
        for (int wire = 0; wire < real.size(); ++wire) {
            Wire const& a = ours.wires()[wire];
            Wire const& b = real.wires()[wire];
            ASSERT_EQ(std::pair(a.channel, a.segment), std::pair(b.channel, b.segment));
            ASSERT_LT(std::hypot(a.x - b.x, a.head.y - b.head.y, a.head.z - b.head.z), 0.03);
        }
    }
}

} // namespace
} // namespace wirespeed::test
