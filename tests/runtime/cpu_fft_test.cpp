#include "runtime/cpu/row_fft.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <random>

namespace wirespeed::test {
namespace {

Buffer random_floats(int count)
{
    Buffer floats(sizeof(float) * count);
    std::mt19937 random(count);
    std::generate_n(floats.as<float>(), count, [&] { return std::uniform_real_distribution(-1.F, 1.F)(random); });
    return floats;
}

/// Ten roundings, of sums of so many numbers that are about 1.
double rounding_in(int length)
{
    return 1.2e-6 * std::sqrt(length);
}

/// One bin of one lane, straight from the definition.
std::complex<double> slow_bin(cpu::SplitComplex signals, int length, int lane, int bin)
{
    std::complex<double> sum;
    for (int point = 0; point < length; ++point) {
        int const place = point * cpu::LaneFft::lanes + lane;
        sum += std::complex<double>(signals.real[place], signals.imaginary[place]) *
               std::polar(1.0, -2 * std::numbers::pi * bin * point / length);
    }
    return sum;
}

class LaneFfts : public testing::TestWithParam<int> {};

TEST_P(LaneFfts, FollowTheDefinitionInBothDirections)
{
    int const length = GetParam();
    cpu::LaneFft const fft(length);
    Buffer const original = random_floats(2 * fft.size());
    Buffer const first = Buffer::copy_of(original.bytes());
    Buffer const second(first.size());
    auto const signals = cpu::SplitComplex::in(original.as<float>(), fft.size());
    auto data = cpu::SplitComplex::in(first.as<float>(), fft.size());
    auto spare = cpu::SplitComplex::in(second.as<float>(), fft.size());

    fft.forward(data, spare);
    for (int place = 0; place < fft.size(); place += 7) {
        std::complex<double> const found(data.real[place], data.imaginary[place]);
        auto const [bin, lane] = std::div(place, cpu::LaneFft::lanes);
        ASSERT_LT(std::abs(found - slow_bin(signals, length, lane, bin)), rounding_in(length)) << place;
    }
    fft.inverse(data, spare);
    for (int place = 0; place < fft.size(); ++place) {
        ASSERT_NEAR(data.real[place] / length, signals.real[place], 1e-6) << place;
        ASSERT_NEAR(data.imaginary[place] / length, signals.imaginary[place], 1e-6) << place;
    }
}

// Each radix alone and with twiddles, and then lengths for FFTW.
INSTANTIATE_TEST_SUITE_P(Each, LaneFfts, testing::Values(1, 2, 3, 4, 5, 7, 8, 10, 12, 45, 49, 64, 800, 11, 404));

class RowFfts : public testing::TestWithParam<int> {};

TEST_P(RowFfts, AgreeWithDoublePrecisionForAnyNumberOfBins)
{
    cpu::RowFft const fft(GetParam());
    Buffer const signal = random_floats(fft.length());
    Buffer const back(signal.size());
    Buffer scratch;
    auto const expected =
        precise_spectrum(std::vector<double>(signal.as<float>(), signal.as<float>() + fft.length()), fft.length());
    for (int const bins : {fft.bins(), fft.bins() / 2, 1}) {
        std::vector<Complex> spectrum(bins);
        fft.forward(signal.as<float>(), spectrum, scratch);
        for (int bin = 0; bin < bins; ++bin) {
            ASSERT_LT(std::abs(std::complex<double>(spectrum[bin]) - expected[bin]), rounding_in(fft.length())) << bin;
        }

        std::ranges::for_each(spectrum, [](Complex& bin) { bin += Complex(0, 0.01F); }); // which the two ends ignore
        fft.inverse(spectrum, back.as<float>(), scratch);
        std::vector<double> const slow = precise_signal({spectrum.begin(), spectrum.end()}, fft.length());
        for (int tick = 0; tick < fft.length(); ++tick) {
            ASSERT_NEAR(back.as<float>()[tick], slow[tick], 1e-6 * fft.length()) << tick << " from " << bins << " bins";
        }
    }
}

// The last three are for FFTW.
INSTANTIATE_TEST_SUITE_P(Each, RowFfts, testing::Values(32, 96, 512, 1440, 1600, 6400, 7168, 45, 352, 6250));

} // namespace
} // namespace wirespeed::test
