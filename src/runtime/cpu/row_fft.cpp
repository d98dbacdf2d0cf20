#include "runtime/cpu/row_fft.hpp"

#include "core/arithmetic.hpp"
#include "core/simd.hpp"
#include "runtime/butterfly_rules.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace wirespeed::cpu {
namespace {

constexpr int fft_lanes = LaneFft::lanes;
constexpr int first_block = fft_lanes * fft_lanes; // points of the butterflies that the first pass does together

WIRESPEED_VECTORISED void split(Complex const* from, int count, SplitComplex to)
{
    to.load(from, count);
}

WIRESPEED_VECTORISED void join(SplitComplex from, int count, Complex* to)
{
    from.store(to, count);
}

/// Of radix 16, with neighbouring butterflies in the lanes. The results of each lie side by side.
WIRESPEED_VECTORISED void run_first_pass(SplitComplex from, std::ptrdiff_t butterflies, float const* twiddles,
                                         SplitComplex to)
{
    for (std::ptrdiff_t first = 0; first < butterflies;
         first += fft_lanes, twiddles += std::ptrdiff_t{2} * first_block) {
        WIRESPEED_INDEPENDENT
        for (std::ptrdiff_t lane = 0; lane < fft_lanes; ++lane) {
            std::array<rules::float2, fft_lanes> x;
#pragma GCC unroll 16
            for (int n = 0; n < fft_lanes; ++n) {
                x[n] = {from.real[first + n * butterflies + lane], from.imaginary[first + n * butterflies + lane]};
            }
            rules::butterfly(x.data(), fft_lanes);
#pragma GCC unroll 16
            for (std::ptrdiff_t k = 0; k < fft_lanes; ++k) {
                rules::float2 const result =
                    rules::times(x[rules::place_in_butterfly(static_cast<int>(k), fft_lanes)],
                                 {twiddles[2 * k * fft_lanes + lane], twiddles[(2 * k + 1) * fft_lanes + lane]});
                to.real[(first + lane) * fft_lanes + k] = result.x;
                to.imaginary[(first + lane) * fft_lanes + k] = result.y;
            }
        }
    }
}

/// Turns the spectrum of the pairs into twice that of the real signal, or with a `sign` of -1 does the reverse.
/// \param from  with a bin more than there are `pairs`
WIRESPEED_VECTORISED void combine_mirrors(SplitComplex from, int pairs, float const* half_turn, int bins, float sign,
                                          float scale, SplitComplex to)
{
#pragma omp simd
    for (std::ptrdiff_t bin = 0; bin < bins; ++bin) {
        float const sum_real = from.real[bin] + from.real[pairs - bin];
        float const sum_imaginary = from.imaginary[bin] - from.imaginary[pairs - bin];
        float const odd_real = from.real[bin] - from.real[pairs - bin];
        float const odd_imaginary = from.imaginary[bin] + from.imaginary[pairs - bin];
        float const cosine = sign * half_turn[bin];
        float const sine = half_turn[pairs + 1 + bin];
        to.real[bin] = scale * (sum_real + (odd_real * sine + odd_imaginary * cosine));
        to.imaginary[bin] = scale * (sum_imaginary + (odd_imaginary * sine - odd_real * cosine));
    }
}

/// The real parts of those of `first`, `first + step` and so on, and then their imaginary parts.
void append_twiddles(int first, int step, int count, int length, std::vector<float>& table)
{
    std::size_t const start = table.size();
    table.resize(start + std::size_t{2} * count);
    for (int index = 0; index < count; ++index) {
        Complex const own = twiddle(first + index * step, length);
        table[start + index] = own.real();
        table[start + count + index] = own.imag();
    }
}

} // namespace

RowFft::RowFft(int length) : length_(length)
{
    if (length % (2 * fft_lanes) != 0 || smooth_length(length) != length) {
        fftw_.emplace(length);
        return;
    }
    int const pairs = length / 2;
    lanes_.emplace(pairs / fft_lanes);
    for (int first = 0; first < pairs / fft_lanes; first += fft_lanes) {
        for (int point = 0; point < fft_lanes; ++point) {
            append_twiddles(first * point, point, fft_lanes, pairs, first_twiddles_);
        }
    }
    append_twiddles(0, 1, bins(), length, half_turn_);
}

std::pair<SplitComplex, SplitComplex> RowFft::arrays_in(Buffer& scratch) const
{
    std::ptrdiff_t const room = round_up(lanes_->size(), first_block) + fft_lanes;
    scratch.reserve(2 * sizeof(Complex) * room);
    return {SplitComplex::in(scratch.as<float>(), room), SplitComplex::in(scratch.as<float>() + 2 * room, room)};
}

void RowFft::transform(SplitComplex& data, SplitComplex& spare) const
{
    std::fill_n(data.real + lanes_->size(), fft_lanes, 0.F);
    std::fill_n(data.imaginary + lanes_->size(), fft_lanes, 0.F);
    run_first_pass(data, lanes_->size() / fft_lanes, first_twiddles_.data(), spare);
    std::swap(data, spare);
    lanes_->forward(data, spare);
}

void RowFft::forward(float const* signal, std::span<Complex> spectrum, Buffer& scratch) const
{
    int const wanted = static_cast<int>(spectrum.size());
    if (fftw_) {
        scratch.reserve(sizeof(Complex) * bins());
        fftw_->forward(signal, scratch.as<Complex>());
        std::copy_n(scratch.as<Complex>(), wanted, spectrum.begin());
        return;
    }
    int const pairs = lanes_->size();
    auto [data, spare] = arrays_in(scratch);
    split(reinterpret_cast<Complex const*>(signal), pairs, data);
    transform(data, spare);
    data.real[pairs] = data.real[0];
    data.imaginary[pairs] = data.imaginary[0];
    combine_mirrors(data, pairs, half_turn_.data(), wanted, 1, 0.5F, spare);
    join(spare, wanted, spectrum.data());
}

void RowFft::inverse(std::span<Complex const> spectrum, float* signal, Buffer& scratch) const
{
    int const given = static_cast<int>(spectrum.size());
    if (fftw_) {
        scratch.reserve(sizeof(Complex) * bins());
        std::fill_n(std::ranges::copy(spectrum, scratch.as<Complex>()).out, bins() - given, Complex());
        fftw_->inverse(scratch.as<Complex>(), signal);
        return;
    }
    int const pairs = lanes_->size();
    auto [data, spare] = arrays_in(scratch);
    split(spectrum.data(), given, spare);
    std::fill(spare.real + given, spare.real + bins(), 0.F);
    std::fill(spare.imaginary + given, spare.imaginary + bins(), 0.F);
    spare.imaginary[0] = spare.imaginary[pairs] = 0; // as in any real signal's spectrum
    combine_mirrors(spare, pairs, half_turn_.data(), pairs, -1, 1, data.swapped());
    transform(data, spare);
    join(data.swapped(), pairs, reinterpret_cast<Complex*>(signal));
}

} // namespace wirespeed::cpu
