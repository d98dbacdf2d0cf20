#include "files/trace.hpp"
#include "support/toy_processor.hpp"

#include <deque>
#include <future>
#include <numeric>
#include <utility>

namespace wirespeed::test {
namespace {

TEST_P(ToyProcessor, GivesEachLengthWhatItGivesAlone)
{
    Processor shared(options());
    for (int const ticks : {600, 585, 601, 300, 900, 1200, 600}) {
        Processor alone(options());
        ChargeFrame const expected = process(alone, ticks);
        EXPECT_EQ(expected.ticks, ticks);
        EXPECT_FALSE(expected.rois.empty());
        EXPECT_TRUE(process(shared, ticks) == expected) << ticks;
    }
}

TEST_P(ToyProcessor, GivesABatchWhatItGivesOneByOne)
{
    Options tight = options();
    tight.gpu = {.frames_in_flight = 3, .copy_streams = 1};
    Processor processor(tight);
    Processor plain(options());
    FrameInfo const info = channels_from(0);
    std::deque<Matrix<std::int16_t>> samples;
    std::vector<AdcFrame> frames;
    std::vector<ChargeFrame> expected;
    for (int const ticks : {600, 300, 0, 601, 900, 600, 599}) {
        frames.push_back(
            {info, Samples::of(std::as_const(samples.emplace_back(toy_adc(anode_rows, ticks, frames.size()))).view())});
        expected.push_back(plain.process(info, frames.back().adc));
    }
    auto other =
        std::async(std::launch::async, [&] { return processor.process_batch(frames); }); // they vie for workspaces
    EXPECT_TRUE(processor.process_batch(frames) == expected);
    EXPECT_TRUE(other.get() == expected);
}

TEST_P(ToyProcessor, GivesTheSameBytesToAnyNumberOfThreads)
{
    Options single = options();
    single.threads = 1;
    Processor serial(single);
    Processor shared(options());
    std::vector<std::future<ChargeFrame>> results;
    results.reserve(12);
    for (int index = 0; index < 12; ++index) {
        results.push_back(
            std::async(std::launch::async, [&, index] { return process(shared, 400 + 50 * (index % 5)); }));
    }
    for (int index = 0; index < 12; ++index) {
        EXPECT_TRUE(results[index].get() == process(serial, 400 + 50 * (index % 5))) << index;
    }
}

TEST_P(ToyProcessor, TreatsEachAnodeOfAFrameAsIfAlone)
{
    Processor processor(options());
    Matrix<std::int16_t> const adc = toy_adc(2 * anode_rows, 500, 1);
    Samples const both = Samples::of(adc.view());
    Matrix<float> const whole = processor.process(channels_from(0, 2 * anode_rows), both).dense();
    for (int const anode : {0, 1}) {
        int const first = anode * anode_rows;
        ChargeFrame const alone = processor.process(channels_from(first), both.row_range(first, anode_rows));
        EXPECT_TRUE(std::ranges::equal(alone.dense().flat(), whole.view().row_range(first, anode_rows).flat()));

        Options chosen = options();
        chosen.anode = anode;
        EXPECT_TRUE(Processor(chosen).process(channels_from(0, 2 * anode_rows), both) == alone);
    }
}

TEST_P(ToyProcessor, PlansOnceForAnodesOfOneShape)
{
    Trace trace;
    Options traced = options("robust");
    traced.events = &trace;
    Matrix<std::int16_t> const adc = toy_adc(2 * anode_rows, 300, 1);
    Processor(traced).process(channels_from(0, 2 * anode_rows), Samples::of(adc.view()));
    std::map<std::string, int> calls;
    for (Trace::Total const& total : trace.totals()) {
        calls[total.name] = total.calls;
    }
    EXPECT_EQ(calls["collect"], 2);
    EXPECT_EQ(calls["load plan"], 1);
}

TEST_P(ToyProcessor, PassesOnWhatDescribesTheFrame)
{
    FrameInfo info = channels_from(anode_rows);
    info.number = 40896;
    info.time_ns = 1.7e18;
    info.first_tick = 17;
    info.masks = {{"bad", {{112, 0, 100}}}};
    Matrix<std::int16_t> const adc = toy_adc(anode_rows, 300, 1);
    EXPECT_EQ(Processor(options()).process(info, Samples::of(adc.view())).info, info);
}

TEST_P(ToyProcessor, FindsNoChargeInQuietOrEmptyFrames)
{
    Processor processor(options());
    for (auto const& [rows, ticks] : {std::pair(anode_rows, 200), {anode_rows, 0}, {0, 200}}) {
        Matrix<float> const zeros(rows, ticks);
        ChargeFrame const frame = processor.process(channels_from(0, rows), Samples::of(zeros.view()));
        EXPECT_EQ(frame.rows(), rows);
        EXPECT_EQ(frame.ticks, ticks);
        EXPECT_THAT(frame.charge, testing::Each(0.F));
    }
}

TEST_P(ToyProcessor, RefusesABadFrameAndGoesOn)
{
    Processor processor(options());
    ChargeFrame const before = process(processor, 300);
    Matrix<float> adc(anode_rows, 300);
    auto const processing = [&](FrameInfo const& info) {
        return [&, info] { processor.process(info, Samples::of(std::as_const(adc).view())); };
    };
    FrameInfo repeated = channels_from(0);
    repeated.channels[9] = 8;
    FrameInfo slow = channels_from(0);
    slow.tick_ns = 520;
    EXPECT_THAT(processing(repeated), is_refused_with("channel 8 is listed twice"));
    EXPECT_THAT(processing(slow), is_refused_with("its tick is 520 ns"));
    EXPECT_THAT(processing(channels_from(200)), is_refused_with("the detector toy has no channel 220"));
    EXPECT_THAT(processing(channels_from(0, 3)), is_refused_with("110 rows of samples, but 3 channels"));
    adc[40][123] = NAN;
    EXPECT_THAT(processing(channels_from(anode_rows)), is_refused_with("channel 150, tick 123: the sample is NaN"));
    EXPECT_TRUE(process(processor, 300) == before);
}

} // namespace

} // namespace wirespeed::test
