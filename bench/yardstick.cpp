#include "bench/yardstick.hpp"

#include "core/fft.hpp"
#include "core/matrix.hpp"
#include "core/scope.hpp"

#include <fftw3.h>

#include <algorithm>
#include <array>
#include <random>

namespace wirespeed::bench {

double yardstick_ms()
{
    constexpr int rows = 2560;
    constexpr int length = 6300;
    Matrix<float> signal(rows, length);
    Matrix<Complex> spectrum(rows, spectrum_bins(length));
    auto* const plan = fftwf_plan_many_dft_r2c(1, &length, rows, signal.flat().data(), nullptr, 1, length,
                                               reinterpret_cast<fftwf_complex*>(spectrum.flat().data()), nullptr, 1,
                                               spectrum.columns(), FFTW_MEASURE);
    std::ranges::generate(signal.flat(), [random = std::minstd_rand()]() mutable { return random() % 100; });
    std::array<double, 9> times{};
    for (double& time : times) {
        Clock::time_point const start = Clock::now();
        fftwf_execute(plan);
        time = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    }
    fftwf_destroy_plan(plan);
    std::ranges::sort(times);
    return times[times.size() / 2];
}

} // namespace wirespeed::bench
