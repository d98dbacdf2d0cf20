#pragma once

#include "core/masks.hpp"
#include "support/toy_processor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

/// Each check puts one known effect on a clean frame. The conditioned samples should then be the clean frame's, with
/// any signal that was added, and the result's masks should name the faults and nothing else.
namespace wirespeed::test::conditioning {

using testing::ElementsAre;
using testing::IsEmpty;

inline constexpr int frame_ticks = 4003;
inline constexpr double noise = 12; ///< the RMS, in ADC counts
inline constexpr float pedestal = 4000;
inline constexpr int first_v = 38;
inline constexpr int first_w = 76;

using Waveform = std::function<double(int tick)>;
using Channels = std::vector<int>;

inline Channels range(int first, int end)
{
    Channels channels(end - first);
    std::iota(channels.begin(), channels.end(), first);
    return channels;
}

inline Electronics const& chip()
{
    return toy_detector().description().usual.electronics;
}

/// Mostly through the amplifier, and a little from the digitiser.
inline Waveform amplified_noise(double rms, unsigned seed)
{
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    std::vector<double> const response = chip().sampled_response(chip().tick, 20);
    double const norm = std::sqrt(std::inner_product(response.begin(), response.end(), response.begin(), 0.0));
    std::vector<double> white(frame_ticks + response.size());
    std::ranges::generate(white, [&] { return normal(random); });
    std::vector<double> samples(frame_ticks);
    for (int tick = 0; tick < frame_ticks; ++tick) {
        double const shaped = std::inner_product(response.rbegin(), response.rend(), white.begin() + tick, 0.0);
        samples[tick] = rms * (0.98 * shaped / norm + 0.2 * normal(random));
    }
    return [samples](int tick) { return samples[tick]; };
}

inline Waveform pulse(double height, int middle, double width)
{
    return [=](int tick) { return height * std::exp(-0.5 * square((tick - middle) / width)); };
}

/// As an induction wire sees it, with the positive lobe first.
inline Waveform bipolar(double height, int middle)
{
    return [=](int tick) { return pulse(height, middle - 5, 4)(tick) - pulse(height, middle + 5, 4)(tick); };
}

/// With edges that are no sharper than the amplifier allows.
inline Waveform plateau(double height, int first, int end)
{
    return [=](int tick) { return height * (std::tanh((tick - first) / 3.0) - std::tanh((tick - end) / 3.0)) / 2; };
}

inline Waveform wave(double height, double kilohertz, double tick_ns = 500)
{
    return [=](int tick) { return height * std::sin(2 * std::numbers::pi * kilohertz * 1e-6 * tick_ns * tick + 1); };
}

/// Noise on a pedestal, and a pulse in every fifth channel. Its rows are channels.
inline Matrix<float> clean_frame(int ticks)
{
    Matrix<float> adc(anode_rows, ticks);
    for (int channel = 0; channel < anode_rows; ++channel) {
        Waveform const own = amplified_noise(noise, channel);
        int const arrival = 100 + 29 * channel;
        Waveform const signal = channel < first_w ? bipolar(200, arrival) : pulse(300, arrival, 4);
        for (int tick = 0; tick < ticks; ++tick) {
            adc[channel][tick] = pedestal + static_cast<float>(own(tick) + (channel % 5 == 0 ? signal(tick) : 0));
        }
    }
    return adc;
}

/// A clean frame of the toy's first anode, what is done to it, and what the chain makes of that.
class Trial {
  public:
    explicit Trial(Processor& processor, int ticks = frame_ticks, double tick_ns = 500)
        : processor_(&processor), adc_(clean_frame(ticks))
    {
        info.tick_ns = tick_ns;
        run();
        expected_ = found_;
    }

    /// What should be taken away again.
    Trial& disturb(Channels const& channels, Waveform const& effect)
    {
        add(adc_, channels, effect);
        return *this;
    }

    /// What should stay.
    Trial& add_signal(Channels const& channels, Waveform const& signal)
    {
        add(expected_, channels, signal);
        return disturb(channels, signal);
    }

    std::span<float> adc(int channel) { return adc_[channel]; }

    Trial& run()
    {
        Taps taps;
        result_ = processor_->process(info, Samples::of(std::as_const(adc_).view()).row_range(0, rows), &taps);
        found_ = Matrix<float>(anode_rows, adc_.columns());
        for (int plane = 0; plane < plane_count; ++plane) {
            Matrix<double> const samples = as_matrix(taps.at(fmt::format("conditioned_{}", plane_names[plane])));
            for (int row = 0; int const channel : toy_detector().anode(0).planes[plane].channels) {
                std::ranges::copy(samples[row++], found_[channel].begin());
            }
        }
        return *this;
    }

    Matrix<float> const& found() const { return found_; }

    /// The RMS by which the worst of the channels is out, as a share of the noise. Masked samples should be zero.
    double miss(Channels const& channels, int first = 0, int end = frame_ticks) const
    {
        end = std::min(end, adc_.columns());
        double worst = 0;
        for (int const channel : channels) {
            std::vector<float> expected(expected_[channel].begin(), expected_[channel].end());
            for (MaskedSpan const span : info.tick_ns == 500 ? mask("bad") : std::vector<MaskedSpan>()) {
                if (span.channel == channel) {
                    std::fill(expected.begin() + span.first_tick, expected.begin() + span.end_tick, 0.F);
                }
            }
            double squares = 0;
            for (int tick = first; tick < end; ++tick) {
                squares += square(found_[channel][tick] - expected[tick]);
            }
            worst = std::isfinite(squares) ? std::max(worst, std::sqrt(squares / (end - first)) / noise) : INFINITY;
        }
        return worst;
    }

    /// How far the chain has moved a channel that should need no more than its median taken away.
    double change(int channel) const
    {
        std::vector<float> sorted(adc_[channel].begin(), adc_[channel].end());
        std::ranges::sort(sorted);
        double squares = 0;
        for (int tick = 0; tick < adc_.columns(); ++tick) {
            squares += square(found_[channel][tick] - adc_[channel][tick] + sorted[sorted.size() / 2]);
        }
        return std::sqrt(squares / adc_.columns()) / noise;
    }

    std::vector<MaskedSpan> mask(std::string_view name) const
    {
        std::span const spans = spans_of(result_.info.masks, name);
        return {spans.begin(), spans.end()};
    }

    /// Those that a mask covers from end to end, or -1 for any span that is shorter.
    Channels whole_channels(std::string_view name) const
    {
        Channels channels;
        for (auto const [channel, first, end] : mask(name)) {
            channels.push_back(first == 0 && end == result_.ticks ? channel : -1);
        }
        return channels;
    }

    FrameInfo info = channels_from(0);
    int rows = anode_rows; ///< that are given to the chain

  private:
    static void add(Matrix<float>& samples, Channels const& channels, Waveform const& waveform)
    {
        for (int const channel : channels) {
            for (int tick = 0; tick < samples.columns(); ++tick) {
                samples[channel][tick] += static_cast<float>(waveform(tick));
            }
        }
    }

    Processor* processor_;
    Matrix<float> adc_;
    Matrix<float> expected_;
    Matrix<float> found_;
    ChargeFrame result_;
};

/// Matches a span that holds the ticks from `first` to `end`, and reaches no more than `slack` beyond them.
inline auto covers(int channel, int first, int end, int slack)
{
    using testing::AllOf, testing::Ge, testing::Le;
    return testing::FieldsAre(channel, AllOf(Ge(first - slack), Le(first)), AllOf(Ge(end), Le(end + slack)));
}

inline Channels const every_channel = range(0, anode_rows);
inline Channels const one_of_each_plane = {11, 52, 93};

inline void garble(Trial& trial, int channel, int first, int end)
{
    std::ranges::generate(trial.adc(channel).subspan(first, end - first),
                          [random = std::mt19937(1)]() mutable { return static_cast<float>(1 + random() % 16000); });
}

/// Each row has from 0.8 to 1.2 of its group's noise, which is twice its own.
inline Trial with_shared_noise(Trial trial, std::vector<Channels> const& groups)
{
    for (Channels const& group : groups) {
        Waveform const shared = amplified_noise(2 * noise, 2000 + group.front());
        for (int const channel : group) {
            trial.disturb({channel}, [&](int tick) { return (0.8 + 0.1 * (channel * 3 % 5)) * shared(tick); });
        }
    }
    return trial;
}

/// What removal must leave: the mean of the group's own noise, in the row with the greatest share. A third more passes.
inline double allowed_for(std::size_t rows)
{
    return 1.33 * 1.2 / std::sqrt(static_cast<double>(rows));
}

inline void check_groups(Trial const& clean, std::vector<Channels> const& groups)
{
    Trial const trial = with_shared_noise(clean, groups).run();
    Channels others = every_channel;
    for (Channels const& group : groups) {
        EXPECT_LT(trial.miss(group), allowed_for(group.size())) << "from channel " << group.front();
        std::erase_if(others, [&](int channel) { return std::ranges::count(group, channel) > 0; });
    }
    EXPECT_LT(trial.miss(others), 0.05) << "they feel only the plane's typical noise, through their baselines";
    EXPECT_THAT(trial.mask("bad"), IsEmpty());
}

} // namespace wirespeed::test::conditioning
