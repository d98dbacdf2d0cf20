// Baselines, faults and calibration.

#include "steps/conditioning_trial.hpp"

namespace wirespeed::test::conditioning {
namespace {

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

// A card first seeks the median of 16-bit samples near the row's first.
TEST_P(ToyProcessor, FindsAPedestalFarFromTheFirstSample)
{
    Processor processor(options("plain"));
    Matrix<std::int16_t> adc = toy_adc(anode_rows, 300, 4);
    FrameInfo const info{.channels = range(0, anode_rows)};
    adc[3][0] = 16000;
    adc[4][0] = -16000;
    Taps taps;
    processor.process(info, Samples::of(adc.view()), &taps);
    Matrix<double> centred = as_matrix(taps.at("conditioned_U"));
    for (int row = 0; row < centred.rows(); ++row) {
        std::ranges::sort(centred[row]);
        EXPECT_EQ(centred[row][149], 0) << row;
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
