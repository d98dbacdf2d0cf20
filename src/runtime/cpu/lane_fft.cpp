#include "runtime/cpu/lane_fft.hpp"

#include "core/simd.hpp"
#include "runtime/butterfly_rules.hpp"

#include <array>
#include <utility>

namespace wirespeed::cpu {
namespace {

/// Butterflies that share their twiddles. Their points lie `step` floats apart in `from`, and `count` apart in `to`.
template <int Radix, bool HasTwiddles>
void run_group(SplitComplex from, std::ptrdiff_t step, SplitComplex to, std::ptrdiff_t count, Complex const* twiddles)
{
    std::array<rules::float2, Radix> factors;
    for (int k = 0; k < Radix; ++k) {
        factors[k] = {twiddles[k].real(), twiddles[k].imag()};
    }
    for (std::ptrdiff_t first = 0; first < count; first += LaneFft::lanes) {
        WIRESPEED_INDEPENDENT
        for (int lane = 0; lane < LaneFft::lanes; ++lane) {
            std::array<rules::float2, Radix> x;
#pragma GCC unroll 16
            for (int n = 0; n < Radix; ++n) {
                x[n] = {from.real[first + n * step + lane], from.imaginary[first + n * step + lane]};
            }
            rules::butterfly(x.data(), Radix);
#pragma GCC unroll 16
            for (int k = 0; k < Radix; ++k) {
                rules::float2 const own = x[rules::place_in_butterfly(k, Radix)];
                rules::float2 const result = HasTwiddles && k > 0 ? rules::times(own, factors[k]) : own;
                to.real[first + k * count + lane] = result.x;
                to.imaginary[first + k * count + lane] = result.y;
            }
        }
    }
}

template <int Radix>
WIRESPEED_VECTORISED void run_pass(LaneFft::Pass const& pass, int size, SplitComplex from, SplitComplex to)
{
    std::ptrdiff_t const step = size / Radix;
    std::ptrdiff_t const count = step / pass.groups;
    run_group<Radix, false>(from, step, to, count, pass.twiddles.data());
    for (std::ptrdiff_t group = 1; group < pass.groups; ++group) {
        run_group<Radix, true>(from + group * count, step, to + group * count * Radix, count,
                               &pass.twiddles[group * Radix]);
    }
}

} // namespace

LaneFft::LaneFft(int length) : length_(length)
{
    if (smooth_length(length) != length) {
        fftw_.emplace(length, lanes);
        return;
    }
    for (int const radix : {10, 8, 7, 5, 4, 3, 2}) {
        for (; length % radix == 0; length /= radix) {
            Pass& pass = passes_.emplace_back(Pass{radix, length / radix});
            for (int place = 0; place < length; ++place) {
                pass.twiddles.push_back(twiddle(place / radix * (place % radix), length));
            }
        }
    }
}

void LaneFft::forward(SplitComplex& data, SplitComplex& spare) const
{
    if (fftw_) {
        fftw_->forward(data.real, data.imaginary, spare.real, spare.imaginary);
        std::swap(data, spare);
    }
    for (Pass const& pass : passes_) {
        constexpr std::array<decltype(&run_pass<2>), 11> loops = {nullptr,     nullptr,     run_pass<2>, run_pass<3>,
                                                                  run_pass<4>, run_pass<5>, nullptr,     run_pass<7>,
                                                                  run_pass<8>, nullptr,     run_pass<10>};
        loops[pass.radix](pass, size(), data, spare);
        std::swap(data, spare);
    }
}

void LaneFft::inverse(SplitComplex& data, SplitComplex& spare) const
{
    data = data.swapped();
    spare = spare.swapped();
    forward(data, spare);
    data = data.swapped();
    spare = spare.swapped();
}

} // namespace wirespeed::cpu
