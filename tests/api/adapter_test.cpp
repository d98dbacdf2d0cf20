#include "support/toy_processor.hpp"
#include "wire-cell/adapter.hpp"

#include <fmt/core.h>

#include <deque>
#include <future>
#include <random>

namespace wirespeed::test {
namespace {

/// The Wire-Cell plug-in's logic, through the C interface, against a Processor.
class WireCellAdapter : public ToyProcessor {
  protected:
    static constexpr int ticks = 600;
    static constexpr int first_tick = 40;

    static std::string json()
    {
        return fmt::format(R"({{"detector": "{}", "preset": "robust", "model": "{}", "device": "{}", "wiener": true}})",
                           options().detector, options().model.string(), GetParam());
    }

    void add_trace(int channel, int first, int end)
    {
        std::span const samples = adc_[channel].subspan(first, end - first);
        input_.traces.push_back({channel, first_tick + first, &stored_.emplace_back(samples.begin(), samples.end())});
    }

    /// Two traces for each channel, in no order.
    wire_cell::Input const& scattered()
    {
        for (int channel = 0; channel < adc_.rows(); ++channel) {
            add_trace(channel, 0, 100 + channel);
            add_trace(channel, channel == 7 ? 300 : 100 + channel, ticks);
        }
        std::ranges::shuffle(input_.traces, std::mt19937(1));
        input_.masks = {{"bad", {{150, {{90, 200}}}}}, {"other", {{3, {{50, 60}}}}}};
        return input_;
    }

    ChargeFrame expected()
    {
        Options chosen = options("robust");
        chosen.wiener = true;
        FrameInfo info = channels_from(0, adc_.rows());
        info.first_tick = first_tick;
        info.masks = {{"bad", {{150, 90, 200}, {7, first_tick + 107, first_tick + 300}}}};
        return Processor(chosen).process(info, Samples::of(std::as_const(adc_).view()));
    }

    Matrix<float> adc_ = [] {
        Matrix<float> adc(2 * anode_rows, ticks);
        std::ranges::copy(toy_adc(2 * anode_rows, ticks, 1).flat(), adc.flat().begin());
        return adc;
    }();
    std::deque<std::vector<float>> stored_;
    wire_cell::Input input_;
};

std::vector<float> joined(wire_cell::Output const& output, std::vector<float> wire_cell::OutputTrace::*samples)
{
    std::vector<float> all;
    for (auto const& [anode, traces] : output.traces) {
        for (wire_cell::OutputTrace const& trace : traces) {
            std::ranges::copy(trace.*samples, std::back_inserter(all));
        }
    }
    return all;
}

TEST_P(WireCellAdapter, GivesATraceForEachRoi)
{
    adc_[130][5] += 0.25F; // so that one anode cannot go as integers
    wire_cell::Output const output = wire_cell::Adapter(json(), std::nullopt, true)(scattered());
    ChargeFrame const frame = expected();
    ASSERT_GT(frame.rois.size(), 50);
    EXPECT_EQ(joined(output, &wire_cell::OutputTrace::gauss), frame.charge);
    EXPECT_EQ(joined(output, &wire_cell::OutputTrace::wiener), frame.wiener);
    for (auto roi = frame.rois.begin(); auto const& [anode, traces] : output.traces) {
        for (wire_cell::OutputTrace const& trace : traces) {
            EXPECT_EQ(trace.channel / anode_rows, anode);
            EXPECT_EQ((Roi{trace.channel, trace.tbin - first_tick, static_cast<int>(trace.gauss.size())}), *roi++);
            EXPECT_EQ(trace.noise, frame.noise[trace.channel]);
        }
    }
    EXPECT_THAT(output.masks.at("bad").at(7), testing::Contains(std::pair(first_tick + 107, first_tick + 300)));
    EXPECT_EQ(output.masks.at("other"), input_.masks.at("other"));
}

TEST_P(WireCellAdapter, GivesEachAnodesBranchItsOwnChannels)
{
    wire_cell::Input const& input = scattered();
    std::array const adapters = {wire_cell::Adapter(json(), 0, false), wire_cell::Adapter(json(), 1, false)};
    std::future second = std::async(std::launch::async, adapters[1], input); // as TbbFlow would
    wire_cell::Output both = adapters[0](input);
    EXPECT_EQ(both.traces.size(), 1);
    both.traces.merge(second.get().traces);
    Matrix<float> const dense = expected().dense();
    EXPECT_TRUE(std::ranges::equal(joined(both, &wire_cell::OutputTrace::gauss), dense.flat()));
}

TEST_P(WireCellAdapter, SharesAnEngineOnlyWhileItIsUsed)
{
    std::shared_ptr engine = wire_cell::shared_engine(json());
    EXPECT_EQ(wire_cell::shared_engine(json()), engine);
    std::weak_ptr const released = std::exchange(engine, nullptr);
    EXPECT_TRUE(released.expired());
}

TEST_P(WireCellAdapter, AnswersAnEmptyFrameAndRefusesAForeignOne)
{
    wire_cell::Adapter const adapter(json(), 1, true);
    EXPECT_TRUE(adapter(input_).traces.empty());
    add_trace(0, 0, ticks);
    auto const refusal = [](char const* words) {
        return testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(words));
    };
    EXPECT_THAT([&] { adapter(input_); }, refusal("no channel of anode 1"));
    input_.traces.front().channel = 5000;
    EXPECT_THAT([&] { adapter(input_); }, refusal("5000"));
}

TEST_P(WireCellAdapter, SaysHowResamplingMovesTheTicks)
{
    input_.tick = 512;
    wire_cell::Output const output = wire_cell::Adapter(json(), 0, false)(scattered());
    EXPECT_EQ(output.tick, 500);
    EXPECT_EQ(output.time_shift + 500 * output.traces.at(0).front().tbin, 512 * first_tick);
}

TEST_P(WireCellAdapter, CutsWienerWhereItCutsGaussInALongFrame)
{
    Options chosen = options("plain");
    Processor without(chosen);
    chosen.wiener = true;
    Processor with(chosen);
    ChargeFrame const both = process(with, 17000);
    EXPECT_EQ(both.charge, process(without, 17000).charge);
    ASSERT_EQ(both.wiener.size(), both.charge.size());
    auto const product = [](auto const& a, auto const& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    EXPECT_GT(product(both.charge, both.wiener) /
                  std::sqrt(product(both.charge, both.charge) * product(both.wiener, both.wiener)),
              0.95);
}

INSTANTIATE_TEST_SUITE_P(On, WireCellAdapter, testing::Values("cpu", "cuda", "opencl"),
                         [](auto const& each) { return each.param; });

} // namespace
} // namespace wirespeed::test
