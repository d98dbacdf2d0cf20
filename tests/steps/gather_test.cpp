#include "steps/baseline/gather.hpp"
#include "support/support.hpp"

#include <numeric>

namespace wirespeed::test {
namespace {

TEST(GatheredRows, ComeFromSourcesThatRunEitherWayRepeatOrAreAbsent)
{
    constexpr int rows = 60;
    constexpr int ticks = 75;
    std::vector<std::int16_t> samples(std::size_t{rows} * ticks);
    std::iota(samples.begin(), samples.end(), 1);
    std::vector<int> const sources = {
        0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  // a tile and two more
        59, 58, 57, 56, 55, 54, 53, 52,         // a tile backwards
        20, 20, 22, 23, 24, 25, 26, 27,         // as far apart as a tile's, but with a gap
        40, 41, 42, -1, 43, 44, 45, 46, 47, -1, // a tile round an absent row
    };
    Matrix<std::int16_t> gathered(static_cast<int>(sources.size()), ticks);
    steps::gather_rows(samples.data(), {samples.data(), SampleType::int16, rows, ticks, 1, rows}, sources,
                       gathered.view());
    for (int row = 0; row < gathered.rows(); ++row) {
        for (int tick = 0; tick < ticks; ++tick) {
            ASSERT_EQ(gathered[row][tick], sources[row] < 0 ? 0 : 1 + sources[row] + rows * tick) << row << " " << tick;
        }
    }
}

} // namespace
} // namespace wirespeed::test
