// Each check puts one known effect on a clean frame. The conditioned samples should then be the clean frame's, with any
// signal that was added, and the result's masks should name the faults and nothing else.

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

namespace wirespeed::test::conditioning {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr int frame_ticks = 4003;
constexpr double noise = 12; ///< the RMS, in ADC counts
constexpr float pedestal = 4000;
constexpr int first_v = 38;
constexpr int first_w = 76;

using Waveform = std::function<double(int tick)>;
using Channels = std::vector<int>;

Channels range(int first, int end)
{
    Channels channels(end - first);
    std::iota(channels.begin(), channels.end(), first);
    return channels;
}

Electronics const& chip()
{
    return toy_detector().description().usual.electronics;
}

/// Mostly through the amplifier, and a little from the digitiser.
Waveform amplified_noise(double rms, unsigned seed)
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

Waveform pulse(double height, int middle, double width)
{
    return [=](int tick) { return height * std::exp(-0.5 * square((tick - middle) / width)); };
}

/// As an induction wire sees it, with the positive lobe first.
Waveform bipolar(double height, int middle)
{
    return [=](int tick) { return pulse(height, middle - 5, 4)(tick) - pulse(height, middle + 5, 4)(tick); };
}

/// With edges that are no sharper than the amplifier allows.
Waveform plateau(double height, int first, int end)
{
    return [=](int tick) { return height * (std::tanh((tick - first) / 3.0) - std::tanh((tick - end) / 3.0)) / 2; };
}

Waveform wave(double height, double kilohertz, double tick_ns = 500)
{
    return [=](int tick) { return height * std::sin(2 * std::numbers::pi * kilohertz * 1e-6 * tick_ns * tick + 1); };
}

/// Noise on a pedestal, and a pulse in every fifth channel. Its rows are channels.
Matrix<float> clean_frame(int ticks)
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
    Trial(Processor& processor, int ticks = frame_ticks, double tick_ns = 500)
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
auto covers(int channel, int first, int end, int slack)
{
    using testing::AllOf, testing::Ge, testing::Le;
    return testing::FieldsAre(channel, AllOf(Ge(first - slack), Le(first)), AllOf(Ge(end), Le(end + slack)));
}

Channels const every_channel = range(0, anode_rows);
Channels const one_of_each_plane = {11, 52, 93};

void check_left_alone(Trial const& clean)
{
    EXPECT_THAT(clean.mask("bad"), IsEmpty());
    EXPECT_THAT(clean.mask("saturated"), IsEmpty());
    for (int const channel : every_channel) {
        EXPECT_LT(clean.change(channel), 0.2) << channel;
    }
}

// An induction wire keeps a bend of less than about twice its noise, so the tail is well beyond that.
void check_drifts(Trial const& clean)
{
    std::map<std::string, Waveform> const drifts = {{"slope", [](int tick) { return 0.02 * tick; }},
                                                    {"tail", [](int tick) { return -200 * std::exp(-tick / 1500.0); }}};
    for (auto const& [name, drift] : drifts) {
        Trial const trial = Trial(clean).disturb(one_of_each_plane, drift).run();
        EXPECT_LT(trial.miss(every_channel), 0.25) << name;
        EXPECT_THAT(trial.mask("bad"), IsEmpty()) << name;
    }
    for (double const height : {-90, 90}) {
        Trial const step = Trial(clean).disturb(one_of_each_plane, plateau(height, 2500, 9999)).run();
        EXPECT_LT(step.miss(every_channel, 0, 2400), 0.25) << height;
        EXPECT_LT(step.miss(every_channel, 2600), 0.25) << height;
    }
}

// A track along the drift may fill more than half of a row, so that the median lies on top of it.
void check_long_pulses(Trial const& clean)
{
    for (int const end : {1400, 3200}) {
        Trial const trial = Trial(clean).add_signal({93}, plateau(80, 600, end)).run();
        EXPECT_LT(trial.miss(every_channel), 0.25) << end;
        EXPECT_THAT(trial.mask("bad"), IsEmpty()) << end;
    }
}

void check_wild_samples(Trial const& clean)
{
    Trial trial = clean;
    for (int const channel : one_of_each_plane) {
        for (int const tick : {40, 703, 1024, 2047, 3990}) { // also at the edges of segments
            trial.adc(channel)[tick] += tick % 2 == 0 ? 512 : -2048;
        }
    }
    EXPECT_LT(trial.run().miss(every_channel), 0.03);
    EXPECT_THAT(trial.mask("bad"), IsEmpty());
}

void garble(Trial& trial, int channel, int first, int end)
{
    std::ranges::generate(trial.adc(channel).subspan(first, end - first),
                          [random = std::mt19937(1)]() mutable { return static_cast<float>(1 + random() % 16000); });
}

void check_stretches(Trial const& clean)
{
    Trial garbled = clean;
    garble(garbled, 11, 1000, 1300);
    EXPECT_THAT(garbled.run().mask("garbled"), ElementsAre(covers(11, 1000, 1300, 32)));
    EXPECT_EQ(garbled.mask("bad"), garbled.mask("garbled"));
    EXPECT_LT(garbled.miss(every_channel), 0.15);

    Trial stuck = clean;
    std::ranges::fill(stuck.adc(52).subspan(2010, 400), pedestal + 63);
    EXPECT_THAT(stuck.run().mask("stuck"), ElementsAre(covers(52, 2010, 2410, 32)));
    EXPECT_EQ(stuck.mask("bad"), stuck.mask("stuck"));
    EXPECT_LT(stuck.miss(every_channel), 0.15);

    Trial const dip = Trial(clean).disturb({11, 93}, plateau(-150, 1500, 1800)).run();
    EXPECT_THAT(dip.mask("dip"), ElementsAre(covers(11, 1500, 1800, 64), covers(93, 1500, 1800, 64)));
    EXPECT_EQ(dip.mask("bad"), dip.mask("dip"));
    EXPECT_LT(dip.miss(every_channel), 0.15);
}

void check_saturation(Trial const& clean)
{
    constexpr float top = 16383;
    Trial trial = clean;
    std::vector<MaskedSpan> clipped;
    trial.add_signal({11}, bipolar(7000, 1020)).add_signal({93}, pulse(20000, 2050, 12));
    for (int const channel : {11, 93}) {
        for (int tick = 0; float& sample : trial.adc(channel)) {
            if (sample <= 0 || sample >= top) {
                sample = std::clamp(sample, 0.F, top);
                clipped.push_back({channel, tick, tick + 1});
            }
            ++tick;
        }
    }
    join_spans(clipped);
    ASSERT_EQ(clipped.size(), 2U);
    EXPECT_EQ(trial.run().mask("saturated"), clipped);
    EXPECT_THAT(trial.mask("bad"), IsEmpty());
    EXPECT_NEAR(trial.found()[93][2050], top - pedestal, noise);
    EXPECT_LT(trial.miss(every_channel, 2100), 0.15);
}

void check_bad_rows(Trial trial, Channels const& dead, Channels const& noisy, Channels const& slowly_noisy)
{
    for (int const channel : dead) {
        std::ranges::generate(trial.adc(channel), [random = std::mt19937(channel), channel]() mutable {
            return pedestal + static_cast<float>(random() % (1 + channel % 2 * 2)); // some are on one code
        });
    }
    for (int const channel : noisy) {
        trial.disturb({channel}, amplified_noise(10 * noise, 1000 + channel));
    }
    for (int const channel : slowly_noisy) {
        Waveform const fast = amplified_noise(15 * noise, 1000 + channel);
        trial.disturb({channel},
                      [&](int tick) { return std::lerp(fast(tick / 20), fast(tick / 20 + 1), tick % 20 / 20.0); });
    }
    Channels loud;
    std::ranges::merge(noisy, slowly_noisy, std::back_inserter(loud));
    Channels bad;
    std::ranges::merge(dead, loud, std::back_inserter(bad));
    EXPECT_EQ(trial.run().whole_channels("dead"), dead);
    EXPECT_EQ(trial.whole_channels("noisy"), loud);
    EXPECT_EQ(trial.whole_channels("bad"), bad);
    EXPECT_EQ(trial.miss(bad), 0);
    EXPECT_LT(trial.miss(every_channel), 0.1);
}

/// Each row has from 0.8 to 1.2 of its group's noise, which is twice its own.
Trial with_shared_noise(Trial trial, std::vector<Channels> const& groups)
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
double allowed_for(std::size_t rows)
{
    return 1.33 * 1.2 / std::sqrt(static_cast<double>(rows));
}

void check_groups(Trial const& clean, std::vector<Channels> const& groups)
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

void check_masked_and_missing(Trial const& clean)
{
    Trial trial = with_shared_noise(clean, {range(first_w, anode_rows)});
    trial.info = channels_from(0, trial.rows = 106);
    trial.info.masks = {{"bad", {{80, 0, frame_ticks}, {81, 1001, 1702}, {90, 0, 333}}}};
    for (auto const [channel, first, end] : trial.info.masks[0].spans) {
        std::ranges::fill(trial.adc(channel).subspan(first, end - first), NAN);
    }
    EXPECT_LT(trial.run().miss(range(first_w, 106)), allowed_for(28));
    EXPECT_EQ(trial.miss({80, 81}, 1001, 1702), 0);
    EXPECT_THAT(trial.found()[108], testing::Each(0));
}

// The noise under it cannot be known, but the track must not be taken for noise.
void check_track_across_a_board(Trial const& clean)
{
    Channels const board = range(first_w, anode_rows);
    Trial const trial = with_shared_noise(clean, {board}).add_signal(board, pulse(300, 1500, 4)).run();
    double charge = 0;
    for (int const channel : board) {
        charge += std::reduce(&trial.found()[channel][1488], &trial.found()[channel][1513]);
    }
    EXPECT_NEAR(charge / (34 * 300 * 4 * std::sqrt(2 * std::numbers::pi)), 1, 0.2);
    EXPECT_LT(trial.miss(board, 1600), allowed_for(board.size()));
    EXPECT_LT(Trial(clean).add_signal(board, pulse(300, 1500, 4)).run().miss(every_channel), 0.1) << "with no noise";
}

// The search sees means of four ticks, so what lies above 250 kHz is folded, and at 900 kHz a seventh is left.
void check_searched_lines(Trial const& clean)
{
    for (double const kilohertz : {36.3, 108.0, 311.7, 640.2, 900.4}) {
        Trial const trial =
            Trial(clean).disturb(one_of_each_plane, wave((kilohertz < 900 ? 2 : 4) * noise, kilohertz)).run();
        EXPECT_LT(trial.miss(every_channel), 0.15) << kilohertz << " kHz";
        EXPECT_THAT(trial.mask("bad"), IsEmpty()) << kilohertz << " kHz";
    }
    EXPECT_LT(Trial(clean).disturb({52}, wave(noise, 36.3)).disturb({52}, wave(noise, 108)).run().miss({52}), 0.15);
}

TEST_P(ToyProcessor, FollowsBaselinesAndMasksFaults)
{
    Processor processor(options("conditioned"));
    Trial const clean(processor);
    check_left_alone(clean);
    check_drifts(clean);
    check_long_pulses(clean);
    check_wild_samples(clean);
    check_stretches(clean);
    check_saturation(clean);
    check_bad_rows(clean, {4, 41, 90}, {17, 60, 101}, {30, 70, 80});
    {
        SCOPED_TRACE("most rows of U and V are bad");
        check_bad_rows(clean, range(0, 28), range(first_v, first_v + 28), {});
    }
    SCOPED_TRACE("a short frame");
    check_bad_rows(Trial(processor, 500), {4, 41, 90}, {17, 60, 101}, {});
}

TEST_P(ToyProcessor, RemovesSharedNoiseAndLines)
{
    Processor processor(options("conditioned"));
    Trial const clean(processor);
    check_groups(clean, {range(5, 24), range(first_v, first_v + 16), range(first_w, anode_rows)});
    {
        SCOPED_TRACE("a described board is really two");
        check_groups(clean, {range(first_w, first_w + 15), range(first_w + 15, anode_rows)});
    }
    check_masked_and_missing(clean);
    check_track_across_a_board(clean);
    check_searched_lines(clean);

    Processor without(
        options("conditioned"),
        toy_description("{ presets+: { conditioned+: { coherent_removal: null, line_removal: null } } }"));
    EXPECT_TRUE(Trial(without).found() == clean.found()) << "a frame with neither is not touched";
}

TEST_P(ToyProcessor, UsesDescribedCapacitorsGroupsAndLines)
{
    Processor processor(options("conditioned"), toy_description(R"({
        electronics+: { rc_ms: { W: [1.1] } },
        groups: [std.range(0, 18), [38 + 2 * i for i in std.range(0, 18)], [39 + 2 * i for i in std.range(0, 18)]],
        presets+: { conditioned+: { line_removal: { search_above: 1e6, listed_khz: [36, 320] } } } })"));
    Trial const clean(processor);

    Waveform const shower = plateau(2000, 1000, 1150);
    double lost = 0; // to the capacitor
    Trial undershoot = clean;
    undershoot.add_signal({93}, shower).disturb({93}, [&](int tick) {
        lost += (shower(tick) - lost) * 500 / 1.1e6;
        return -lost;
    });
    EXPECT_LT(undershoot.run().miss({93}), 0.25);
    EXPECT_THAT(undershoot.mask("bad"), IsEmpty());

    std::vector<Channels> interleaved(2);
    for (int const channel : range(first_v, first_w)) {
        interleaved[channel % 2].push_back(channel);
    }
    check_groups(clean, interleaved);

    for (double const tick_ns : {500, 512}) {
        Trial lines(processor, frame_ticks, tick_ns);
        lines.disturb({11}, wave(noise, 36.4, tick_ns)).disturb({52}, wave(noise, 320.4, tick_ns));
        EXPECT_LT(lines.add_signal({30}, wave(noise, 70, tick_ns)).run().miss({11, 30, 52}), 0.15) << tick_ns;
    }

    EXPECT_THAT(
        [] {
            Processor many(options("conditioned"), toy_description("{ electronics+: { rc_ms: [1, 1, 1, 1] } }"));
            process(many, 100);
        },
        is_refused_with("4 coupling capacitors"));
}

// The samples are conditioned as they were recorded, but the masks count the ticks of the result.
TEST_P(ToyProcessor, ConditionsTicksOf512Ns)
{
    Processor processor(options("conditioned"));
    Trial const clean(processor, frame_ticks, 512);
    check_left_alone(clean);
    check_drifts(clean);
    check_groups(clean, {range(first_w, anode_rows)});

    Trial trial = clean;
    garble(trial, 11, 3200, 3520);
    std::ranges::fill(trial.adc(52), pedestal);
    EXPECT_THAT(trial.run().mask("garbled"), ElementsAre(covers(11, 3200 * 512 / 500, 3520 * 512 / 500, 34)));
    EXPECT_THAT(trial.found()[11].subspan(3200, 320), testing::Each(0));
    EXPECT_THAT(trial.whole_channels("dead"), ElementsAre(52));
}

// Lengths that leave no whole cell or segment, or too few to judge by. Every step has work in the longest.
TEST_P(ToyProcessor, ConditionsAwkwardLengthsAsTheCpuDoes)
{
    Options on_cpu = options("conditioned");
    on_cpu.device = "cpu";
    on_cpu.threads = 1;
    Processor reference(on_cpu);
    Processor processor(options("conditioned"));
    for (int const ticks : {1, 31, 66, 1301}) {
        auto const disturbed = [&](Processor& chain) {
            Trial trial = with_shared_noise(Trial(chain, ticks), {range(first_w, anode_rows)});
            trial.info.masks = {{"bad", {{80, ticks / 3, ticks / 2 + 1}}}};
            garble(trial, 11, ticks / 2, ticks / 2 + ticks / 10);
            return trial.disturb({52}, wave(2 * noise, 108)).run();
        };
        Trial const expected = disturbed(reference);
        Trial const trial = disturbed(processor);
        EXPECT_EQ(trial.mask("bad"), expected.mask("bad")) << ticks;
        EXPECT_THAT(trial.found()[80].subspan(ticks / 3, ticks / 2 + 1 - ticks / 3), testing::Each(0)) << ticks;
        EXPECT_TRUE(std::ranges::equal(trial.found().flat(), expected.found().flat(), [](float a, float b) {
            return std::abs(a - b) < 0.01 * noise;
        })) << ticks;
    }
}

// The second anode has channels with electronics of their own, and should give what the first does.
TEST_P(ToyProcessor, UndoesACalibration)
{
    Description const description = toy_description(R"({ calibration: [
        { channels: [121, 190], gain: 0.6 },
        { channels: [162, 190], shaping_us: 1.4 },
        { channels: [163, 203], delay_us: 0.7, shaping_us: 2.5 }] })");
    Processor processor(options("plain"), description);
    auto const deconvolved = [&](int first_channel, bool differs, double tick_ns) {
        Matrix<float> adc(anode_rows, 600);
        for (int const row : {11, 52, 53, 80, 93}) {
            Calibration const own = differs ? description.calibration.at(anode_rows + row) : Calibration();
            Electronics amplifier = chip();
            amplifier.shaping = own.shaping > 0 ? own.shaping : amplifier.shaping;
            for (int tick = 0; tick < adc.columns(); ++tick) {
                double const time = tick * tick_ns - 2222 * row - own.delay;
                adc[row][tick] = static_cast<float>(500 * own.gain * amplifier.response(time) / amplifier.gain);
            }
        }
        FrameInfo info = channels_from(first_channel);
        info.tick_ns = tick_ns;
        Taps taps;
        processor.process(info, Samples::of(std::as_const(adc).view()), &taps);
        return taps;
    };
    for (double const tick_ns : {500, 512}) {
        Taps const usual = deconvolved(0, false, tick_ns);
        Taps const corrected = deconvolved(anode_rows, true, tick_ns);
        Taps const uncorrected = deconvolved(0, true, tick_ns);
        for (std::string const name : {"gauss_U", "gauss_V", "gauss_W"}) {
            EXPECT_LT(relative_error(as_matrix(corrected.at(name)), as_matrix(usual.at(name))), 0.01) << name;
            EXPECT_GT(relative_error(as_matrix(uncorrected.at(name)), as_matrix(usual.at(name))), 0.2) << name;
        }
    }
}

} // namespace
} // namespace wirespeed::test::conditioning
