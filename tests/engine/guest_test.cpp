#include "core/fft.hpp"
#include "core/log.hpp"
#include "support/toy_processor.hpp"

#include <dlfcn.h>
#include <fftw3.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace wirespeed::test {
namespace {

TEST(Guest, GivesWarningsToTheHostsHandler)
{
    std::vector<std::string> heard;
    WarningHandler const before = set_warning_handler([&](std::string_view message) { heard.emplace_back(message); });
    Matrix<std::int16_t> const adc = toy_adc(100, 200, 1);
    Processor({.detector = test_file("support/toy.jsonnet"), .preset = "plain", .device = "cpu"})
        .process(channels_from(0, 100), Samples::of(adc.view()));
    set_warning_handler(before);
    EXPECT_THAT(heard, testing::ElementsAre(testing::HasSubstr("lacks 10 of the 110 channels"),
                                            testing::HasSubstr("plane W: 29 % of it is masked or missing")));
}

// The host has the system's FFTW, and takes no lock of ours.
TEST(Guest, PlansWhileTheHostDoes)
{
    void* const library = dlopen("libfftw3f.so.3", RTLD_NOW | RTLD_GLOBAL);
    ASSERT_NE(library, nullptr);
    auto const plan = reinterpret_cast<decltype(&fftwf_plan_dft_r2c_1d)>(dlsym(library, "fftwf_plan_dft_r2c_1d"));
    auto const destroy = reinterpret_cast<decltype(&fftwf_destroy_plan)>(dlsym(library, "fftwf_destroy_plan"));
    auto const results = [] {
        Processor processor({.detector = test_file("support/toy.jsonnet"), .preset = "plain", .device = "cpu"});
        std::vector<ChargeFrame> all;
        for (int ticks = 100; ticks < 3000; ticks += 97) {
            Matrix<std::int16_t> const adc = toy_adc(anode_rows, ticks, 1);
            all.push_back(processor.process(channels_from(0), Samples::of(adc.view())));
        }
        return all;
    };
    std::vector<ChargeFrame> const undisturbed = results();
    std::jthread const host([&](std::stop_token const& stop) {
        std::vector<float> samples(8192);
        for (int length = 2; !stop.stop_requested(); length = length % 4000 + 7) {
            destroy(plan(length, samples.data(), reinterpret_cast<fftwf_complex*>(samples.data()), FFTW_ESTIMATE));
        }
    });
    EXPECT_TRUE(results() == undisturbed);
}

} // namespace

} // namespace wirespeed::test
