#pragma once

#include "engine/processor.hpp"
#include "support/support.hpp"

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

namespace wirespeed::test {

inline constexpr int anode_rows = 110;

inline FrameInfo channels_from(int first, int count = anode_rows)
{
    FrameInfo info{.channels = std::vector<std::int32_t>(count)};
    std::iota(info.channels.begin(), info.channels.end(), first);
    return info;
}

/// For tests of a Processor of the toy detector, on each kind of device.
class ToyProcessor : public testing::TestWithParam<std::string> {
  protected:
    void SetUp() override
    {
        if (std::string const obstacle = obstacle_to(GetParam()); !obstacle.empty()) {
            GTEST_SKIP() << obstacle;
        }
    }

    static Options options(std::string const& preset = "spng")
    {
        return {.detector = test_file("support/toy.jsonnet"),
                .preset = preset,
                .model = test_file("network/models/paper-per-image.ts"),
                .device = GetParam(),
                .gpu = {.checks_writes = GetParam() == "opencl"}};
    }

    static ChargeFrame process(Processor& processor, int ticks)
    {
        Matrix<std::int16_t> const adc = toy_adc(anode_rows, ticks, ticks);
        return processor.process(channels_from(0), Samples::of(adc.view()));
    }
};

} // namespace wirespeed::test
