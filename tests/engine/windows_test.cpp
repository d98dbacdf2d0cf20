#include "engine/windows.hpp"
#include "support/support.hpp"

#include <rapidcheck/gtest.h>

namespace wirespeed::test {
namespace {

RC_GTEST_PROP(WindowGrid, CoversAReadoutHoweverItArrives, (std::vector<std::uint16_t> const& lengths, bool resamples))
{
    TickRatio const ratio = resamples ? TickRatio{125, 128} : TickRatio();
    int const response = *rc::gen::inRange(1, 3000);
    WindowGrid piecemeal(ratio, response);
    std::vector<Window> windows;
    std::int64_t ticks = 0;
    for (std::size_t index = 0; index < lengths.size(); ++index) {
        ticks += lengths[index] % 12000;
        std::int64_t const earliest = piecemeal.earliest_needed();
        while (auto const window = piecemeal.next(ticks, index + 1 == lengths.size())) {
            RC_ASSERT(window->first >= earliest && window->end <= ticks);
            windows.push_back(*window);
        }
    }
    WindowGrid at_once(ratio, response);
    std::int64_t covered = 0;
    for (Window const& window : windows) {
        Window const same = at_once.next(ticks, true).value();
        RC_ASSERT(same.first == window.first && same.end == window.end && window.first_kept == covered);
        RC_ASSERT(window.first % ratio.recorded == 0 && ratio.of(window.first) % granule_ticks == 0);
        RC_ASSERT(covered == 0 || ratio.of(window.first_kept - window.first) > response);
        RC_ASSERT(window.end == ticks || ratio.of(window.end - window.end_kept) > response);
        covered = window.end_kept;
    }
    RC_ASSERT(covered == ticks);
}

TEST(Splice, CutsAndJoinsRois)
{
    ChargeFrame const early{{.channels = {4, 5}}, 8, {{0, 0, 2}, {0, 4, 4}, {1, 7, 1}}, {1, 2, 3, 4, 5, 6, 7}};
    ChargeFrame const late{{.channels = {4, 5}}, 8, {{0, 1, 3}, {1, 6, 2}}, {10, 11, 12, 13, 14}};
    ChargeFrame const expected{{.channels = {4, 5}}, 10, {{0, 0, 1}, {0, 3, 4}, {1, 9, 1}}, {2, 3, 4, 11, 12, 13}};
    EXPECT_TRUE(splice(std::array{Piece{&early, 1, 6}, Piece{&late, 2, 7}}) == expected);
}

} // namespace

} // namespace wirespeed::test
