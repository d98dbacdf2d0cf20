#include "core/masks.hpp"
#include "engine/unpacked.hpp"
#include "support/packing.hpp"
#include "support/toy_processor.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace wirespeed::test {
namespace {

TEST_P(ToyProcessor, NeverLooksUnderAMask)
{
    for (int const ticks : {900, 17000}) {
        Processor processor(options(ticks < 1000 ? "robust" : "plain"));
        FrameInfo info = channels_from(0);
        info.first_tick = 40;
        info.masks = {{"bad", {{3, 0, 340}, {4, 500, 501}, {4, 7000, 9000}, {60, 45, ticks + 40}, {90, 0, 99999}}}};
        Matrix<float> adc(anode_rows, ticks);
        std::ranges::copy(toy_adc(anode_rows, ticks, 1).flat(), adc.flat().begin());
        Samples const samples = Samples::of(std::as_const(adc).view());
        ChargeFrame const expected = processor.process(info, samples);
        for (auto const [channel, first, end] : info.masks[0].spans) {
            for (int tick = std::max(first - 40, 0); tick < std::min(end - 40, ticks); ++tick) {
                adc[channel][tick] = tick % 2 == 0 ? NAN : 1e30F;
            }
        }
        EXPECT_EQ(processor.check(info, samples), TickRatio());
        EXPECT_TRUE(processor.process(info, samples) == expected);
        EXPECT_THAT(spans_of(expected.info.masks, "bad"), testing::Contains(MaskedSpan{60, 40, ticks + 40}))
            << "too little is left";
        EXPECT_EQ(expected.thresholds[60], 0);
    }
}

// Up to four fifths of a channel, in one piece or in many.
TEST_P(ToyProcessor, KeepsItsThresholdsUnderMasks)
{
    constexpr int ticks = 16000;
    Matrix<float> adc(anode_rows, ticks);
    std::ranges::generate(adc.flat(), [random = std::mt19937(1), noise = std::normal_distribution(
                                                                     900.F, 8.F)]() mutable { return noise(random); });
    FrameInfo info = channels_from(0);
    Processor processor(options("robust"));
    ChargeFrame const whole = processor.process(info, Samples::of(std::as_const(adc).view()));

    ChannelMask& mask = info.masks.emplace_back(ChannelMask{"bad"});
    for (int channel = 0; channel < anode_rows; channel += 3) {
        int const period = std::array{ticks, ticks / 4, ticks / 16}[channel / 3 % 3];
        int const masked = period * (channel / 9 % 4 + 1) / 5;
        for (int first = 0; first < ticks; first += period) {
            mask.spans.push_back({channel, first, first + masked});
        }
    }
    ChargeFrame const masked = processor.process(info, Samples::of(std::as_const(adc).view()));
    for (int channel = 0; channel < anode_rows; ++channel) {
        EXPECT_NEAR(masked.thresholds[channel] / whole.thresholds[channel], 1, 0.15) << channel;
    }
}

TEST_P(ToyProcessor, GivesPackedSamplesWhatItGivesTheirArray)
{
    for (int const ticks : {700, 17001}) {
        Processor processor(options(ticks < 1000 ? "robust" : "plain"));
        Matrix<std::int16_t> adc = packable_adc(2 * anode_rows, ticks, 1);
        std::iota(adc[7].begin(), adc[7].begin() + 600, 16384 - 600); // the highest bits too
        PackedCopy const packed(adc.view(),
                                [](int row, int tick, int /*ticks*/) { return row == 64 && tick / 200 % 7 == 1; });
        FrameInfo info = channels_from(0, 2 * anode_rows);
        info.tick_ns = 512;
        std::ranges::shuffle(info.channels, std::mt19937(ticks));
        FrameInfo padded = info;
        padded.channels.resize(packed.samples.rows, -1);

        DenseFrame const dense = unpacked(padded, packed.samples);
        info.masks = dense.info.masks;
        EXPECT_EQ(dense.samples.at(info.channels[7], 599), 16383);
        EXPECT_GE(spans_of(info.masks, "bad").size(), 64U);
        ChargeFrame const expected = processor.process(info, Samples::of(std::as_const(adc).view()));
        EXPECT_FALSE(expected.rois.empty());
        EXPECT_TRUE(processor.process(padded, packed.samples) == expected);
        EXPECT_TRUE(processor.process(dense.info, dense.samples) == expected);
    }
}

TEST_P(ToyProcessor, RefusesPacketsThatAreOutOfPlace)
{
    Processor processor(options("plain"));
    std::vector<std::byte> const bytes(64 * Packet::line_bytes);
    auto const processing = [&](std::vector<Packet> const& packets) {
        return [&, packets] { processor.process(channels_from(0, 64), PackedSamples{64, 100, {bytes}, packets}); };
    };
    for (Packet const packet : {Packet{1, 0, 0, 0, 1},
                                {0, 4, 0, 0, 64},
                                {0, 2, 0, 0, 1},
                                {0, 0, 64, 0, 1},
                                {0, 0, 1, 0, 1},
                                {0, 0, 0, 37, 64},
                                {0, 0, 0, -1, 2},
                                {0, 0, 0, 0, 0}}) {
        EXPECT_THAT(processing({packet}), is_refused_with("packet 0 lies outside"));
    }
    EXPECT_THAT(processing({{0, 0, 0, 0, 10}, {0, 0, 0, 9, 10}}), is_refused_with("two packets hold tick 9"));
}

} // namespace

} // namespace wirespeed::test
