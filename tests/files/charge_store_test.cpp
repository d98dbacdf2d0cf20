#include "files/charge_store.hpp"
#include "files/frame_writer.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

namespace wirespeed::test {
namespace {

/// Rows that are one ROI each, but for every fifth, which is empty.
ChargeFrame result_for(std::vector<std::int32_t> const& channels, int ticks)
{
    ChargeFrame frame{{.channels = channels}, ticks};
    for (int row = 0; row < frame.rows(); ++row) {
        int const length = channels[row] % 5 == 0 ? 0 : ticks - channels[row];
        frame.rois.insert(frame.rois.end(), length > 0 ? 1 : 0, {row, channels[row], length});
        frame.charge.resize(frame.charge.size() + length);
        std::iota(frame.charge.end() - length, frame.charge.end(), static_cast<float>(channels[row]));
        frame.thresholds.push_back(static_cast<float>(channels[row]));
    }
    return frame;
}

TEST(ChargeStore, WritesInterleavedPartsAsTheWholeThoughTheyWaitOnTheDisk)
{
    constexpr int ticks = 150'000; // 48 MB in all
    TemporaryFolder const folder;
    std::vector<std::int32_t> all(100);
    std::iota(all.begin(), all.end(), 0);
    auto const store = std::make_shared<ChargeStore>(folder / "spill");
    for (int const part : {2, 0, 3, 1}) {
        std::vector<std::int32_t> channels;
        std::ranges::copy_if(all, std::back_inserter(channels), [&](int channel) { return channel / 3 % 4 == part; });
        store->add(result_for(channels, ticks));
    }
    EXPECT_THAT(folder.names(), testing::IsEmpty());

    for (bool const is_sparse : {true, false}) {
        FrameFormat const format{{is_sparse ? "*" : "gauss"}, is_sparse, [](int channel) { return channel % 2; }};
        FrameWriter parts(folder / "parts.tar", format);
        parts.append(parts.encode(store, 0));
        parts.commit();
        FrameWriter whole(folder / "whole.tar", format);
        whole.append(whole.encode(result_for(all, ticks)));
        whole.commit();
        EXPECT_TRUE(as_text(read_file(folder / "parts.tar").bytes()) ==
                    as_text(read_file(folder / "whole.tar").bytes()));
    }
}

} // namespace

} // namespace wirespeed::test
