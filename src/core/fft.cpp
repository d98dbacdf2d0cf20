#include "core/fft.hpp"

#include "core/buffer.hpp"
#include "core/owner.hpp"

#include <fftw3.h>

#include <algorithm>
#include <cassert>
#include <numbers>

namespace wirespeed {
namespace {

/// FFTW's planner is not thread-safe by itself. Its own lock also covers a host program that shares the library with
/// us. It is switched on as we are loaded, since that must not happen while another thread is planning.
[[gnu::constructor]] void guard_planners()
{
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
}

std::shared_ptr<void> owned(fftwf_plan plan)
{
    return {plan, fftwf_destroy_plan};
}

using PrecisePlan = Owner<fftw_plan, fftw_destroy_plan>;

fftwf_plan native(std::shared_ptr<void> const& plan)
{
    return static_cast<fftwf_plan>(plan.get());
}

/// FFTW takes no const pointers, even to input that it leaves alone.
fftwf_complex* native(Complex const* values)
{
    return reinterpret_cast<fftwf_complex*>(const_cast<Complex*>(values));
}

fftw_complex* native(std::vector<std::complex<double>>& values)
{
    return reinterpret_cast<fftw_complex*>(values.data());
}

/// Otherwise the plan, and with it the rounding, would depend on where a vector happens to lie.
constexpr unsigned precise_flags = FFTW_ESTIMATE | FFTW_UNALIGNED;

} // namespace

int smooth_length(int least)
{
    for (int length = std::max(least, 1);; ++length) {
        int rest = length;
        for (int const prime : {2, 3, 5, 7}) {
            while (rest % prime == 0) {
                rest /= prime;
            }
        }
        if (rest == 1) {
            return length;
        }
    }
}

Complex twiddle(int step, int steps)
{
    return Complex(std::polar(1.0, -2 * std::numbers::pi * (static_cast<double>(step) / steps)));
}

RealFft::RealFft(int length) : length_(length)
{
    Buffer const signal_memory(length * sizeof(float));
    Buffer const spectrum_memory(bins() * sizeof(Complex));
    auto* const signal = signal_memory.as<float>();
    auto* const spectrum = spectrum_memory.as<fftwf_complex>();
    forward_ = owned(fftwf_plan_dft_r2c_1d(length, signal, spectrum, FFTW_ESTIMATE));
    inverse_ = owned(fftwf_plan_dft_c2r_1d(length, spectrum, signal, FFTW_ESTIMATE));
}

void RealFft::forward(float const* signal, Complex* spectrum) const
{
    fftwf_execute_dft_r2c(native(forward_), const_cast<float*>(signal), native(spectrum));
}

void RealFft::inverse(Complex* spectrum, float* signal) const
{
    fftwf_execute_dft_c2r(native(inverse_), native(spectrum), signal);
}

ColumnFft::ColumnFft(int rows, int columns)
{
    std::ptrdiff_t const size = std::ptrdiff_t{rows} * columns;
    Buffer const source(sizeof(Complex) * size);
    Buffer const target(source.size());
    fftwf_iodim const down{rows, columns, columns};
    fftwf_iodim const across{columns, 1, 1};
    auto const plan = [&](std::ptrdiff_t real, std::ptrdiff_t imaginary) {
        return owned(fftwf_plan_guru_split_dft(1, &down, 1, &across, source.as<float>() + real,
                                               source.as<float>() + imaginary, target.as<float>() + real,
                                               target.as<float>() + imaginary, FFTW_ESTIMATE));
    };
    real_first_ = plan(0, size);
    imaginary_first_ = plan(size, 0);
}

void ColumnFft::forward(float* real, float* imaginary, float* real_result, float* imaginary_result) const
{
    fftwf_execute_split_dft(native(real < imaginary ? real_first_ : imaginary_first_), real, imaginary, real_result,
                            imaginary_result);
}

std::vector<std::complex<double>> precise_spectrum(std::span<double const> signal, int length)
{
    assert(std::ssize(signal) <= length);
    std::vector<double> padded(length);
    std::ranges::copy(signal, padded.begin());
    std::vector<std::complex<double>> spectrum(spectrum_bins(length));
    PrecisePlan const plan(fftw_plan_dft_r2c_1d(length, padded.data(), native(spectrum), precise_flags));
    fftw_execute(plan.get());
    return spectrum;
}

std::vector<double> precise_signal(std::vector<std::complex<double>> spectrum, int length)
{
    spectrum.resize(spectrum_bins(length));
    std::vector<double> signal(length);
    PrecisePlan const plan(fftw_plan_dft_c2r_1d(length, native(spectrum), signal.data(), precise_flags));
    fftw_execute(plan.get());
    return signal;
}

} // namespace wirespeed
