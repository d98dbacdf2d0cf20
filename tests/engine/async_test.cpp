#include "core/threads.hpp"
#include "support/toy_processor.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <thread>
#include <vector>

namespace wirespeed::test {
namespace {

// Without guard zones, whose checks would wait for each frame.
Options overlapping(Options options, int frames_in_flight)
{
    options.gpu = {.frames_in_flight = frames_in_flight};
    return options;
}

TEST_P(ToyProcessor, GivesSubmittedFramesInAnyOrder)
{
    auto processor = std::make_optional<Processor>(overlapping(options("plain"), 2));
    std::deque<Matrix<std::int16_t>> samples;
    std::vector<ChargeFrame> expected;
    std::vector<PendingFrame> pending;
    for (int const ticks : {600, 300, 17000, 0, 601, 900}) {
        Samples const adc = Samples::of(std::as_const(samples.emplace_back(toy_adc(anode_rows, ticks, ticks))).view());
        pending.push_back(processor->submit(channels_from(0), adc));
        PendingFrame const dropped = processor->submit(channels_from(anode_rows), adc);
        expected.push_back(processor->process(channels_from(0), adc));
    }
    pending.push_back(processor->submit(channels_from(0), Samples::of(std::as_const(samples[0]).view())));
    expected.push_back(expected[0]);
    processor.reset();
    for (int const index : {6, 2, 0, 5, 1, 4, 3}) {
        EXPECT_TRUE(pending[index].get() == expected[index]) << index;
    }
    EXPECT_THAT([&] { pending[0].get(); }, is_refused_with("taken already"));
}

TEST_P(ToyProcessor, TellsABadSampleToItsOwnCaller)
{
    Processor processor(overlapping(options("plain"), 1));
    Matrix<float> adc(anode_rows, 17000);
    adc[3][16500] = INFINITY;
    PendingFrame bad = processor.submit(channels_from(0), Samples::of(std::as_const(adc).view()));
    EXPECT_FALSE(process(processor, 300).rois.empty()); // it has to collect the bad one to make room
    EXPECT_THAT([&] { bad.get(); }, is_refused_with("channel 3, tick 16500: the sample is infinite"));
}

// Callers come from outside the job's threads and from among them, with frames of one window and of several.
TEST_P(ToyProcessor, ServesManyCallersWithLongAndShortFrames)
{
    Options few = overlapping(options("plain"), 2);
    few.threads = 2;
    Processor processor(few);
    std::array const samples = {toy_adc(anode_rows, 17000, 1), toy_adc(anode_rows, 600, 2),
                                toy_adc(anode_rows, 300, 3)};
    auto const submit = [&](int index) {
        return processor.submit(channels_from(0), Samples::of(samples[index % 3].view()));
    };
    std::array const expected = {submit(0).get(), submit(1).get(), submit(2).get()};
    auto const call = [&](int index) {
        PendingFrame early = submit(index);
        EXPECT_TRUE(submit(index + 1).get() == expected[(index + 1) % 3]);
        EXPECT_TRUE(early.get() == expected[index % 3]);
    };

    std::vector<std::jthread> callers(6);
    std::ranges::generate(callers, [&, index = 0]() mutable { return std::jthread(call, index++); });
    processor.threads().for_each(4, [&](int index, int /*slot*/) { call(index); });
}

} // namespace

} // namespace wirespeed::test
