// Noise that channels share, and lines.

#include "steps/conditioning_trial.hpp"

namespace wirespeed::test::conditioning {
namespace {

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

// A masked sample is stored as zero, which is no measurement of the noise.
void check_half_masked(Trial const& clean)
{
    Trial trial = with_shared_noise(clean, {range(first_w, anode_rows)});
    ChannelMask& mask = trial.info.masks.emplace_back(ChannelMask{"bad"});
    for (int channel = first_w; channel < anode_rows; channel += 2) {
        mask.spans.push_back({channel, 1000, 1800});
    }
    EXPECT_LT(trial.run().miss(range(first_w, anode_rows), 1000, 1800), allowed_for(17));
}

void check_pulse_on_a_few_rows(Trial const& clean)
{
    Channels const board = range(first_w, anode_rows);
    Trial const trial = with_shared_noise(clean, {board}).add_signal(range(90, 96), pulse(2000, 1500, 20)).run();
    EXPECT_LT(trial.miss(board, 1400, 1600), allowed_for(board.size() - 8)) << "their neighbours are left out too";
}

// Slow noise goes on under a track much as it was beside it.
void check_slow_noise_under_a_track(Trial const& clean)
{
    Channels const board = range(first_w, anode_rows);
    Waveform const slow = [](int tick) { return 2 * noise * std::cos(2 * std::numbers::pi * (tick - 1500) / 200); };
    Trial const trial = Trial(clean).disturb(board, slow).add_signal(board, pulse(300, 1500, 2)).run();
    EXPECT_LT(trial.miss(board, 1488, 1512), 1.5) << "it is about 2 if nothing is taken";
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

    Trial masked = Trial(clean).disturb({52}, wave(2 * noise, 108));
    masked.info.masks = {{"bad", {{52, 1000, 2200}}}};
    EXPECT_LT(masked.run().miss({52}), 0.15) << "the wave is fitted to the other samples";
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
    check_half_masked(clean);
    check_pulse_on_a_few_rows(clean);
    check_slow_noise_under_a_track(clean);
    check_track_across_a_board(clean);
    check_searched_lines(clean);

    Processor without(
        options("conditioned"),
        toy_description("{ presets+: { conditioned+: { coherent_removal: null, line_removal: null } } }"));
    EXPECT_TRUE(Trial(without).found() == clean.found()) << "a frame with neither is not touched";
}

// A card finds the median of so many rows in another way.
TEST_P(ToyProcessor, RemovesNoiseThatTwoPlanesShare)
{
    Processor processor(options("conditioned"), toy_description("{ groups: [std.range(0, 75)] }"));
    check_groups(Trial(processor), {range(0, first_w)});
}

TEST_P(ToyProcessor, RemovesSharedNoiseWithoutTrackingBaselines)
{
    Processor processor(options("conditioned"),
                        toy_description("{ presets+: { conditioned+: { baseline: 'median' } } }"));
    check_groups(Trial(processor), {range(first_w, anode_rows)});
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

// Within one board, these pulses look like tracks or like dips.
TEST_P(ToyProcessor, RemovesPulsesOfTheShield)
{
    Processor processor(
        options("conditioned"),
        toy_description("{ presets+: { conditioned+: { coherent_removal+: { shield_pulses: true } } } }"));
    Processor without(options("conditioned"));
    Anode const& anode = toy_detector().anode(0);
    std::vector<double> const lengths = anode.conductor_lengths(0);
    Channels const& strips = anode.planes[0].channels;
    auto const pulsed = [&](Processor& chain, Channels const& masked = {7}) {
        Trial trial(chain);
        for (std::size_t row = 0; row < strips.size(); ++row) {
            double const share = lengths[row] / std::ranges::max(lengths);
            trial.disturb({strips[row]}, pulse(-150 * share, 1500, 5))
                .disturb({strips[row]}, plateau(-90 * share, 2500, 2700));
        }
        ChannelMask& mask = trial.info.masks.emplace_back(ChannelMask{"bad"});
        for (int const channel : masked) {
            mask.spans.push_back({channel, 2550, 2600});
        }
        return trial.add_signal({20, 21}, bipolar(400, 2640)).run();
    };
    Trial const trial = pulsed(processor);
    EXPECT_LT(trial.miss(strips, 1480, 1520), 0.5);
    EXPECT_LT(trial.miss(strips, 2480, 2720), 0.5);
    EXPECT_THAT(trial.mask("dip"), IsEmpty());
    Channels a_third;
    for (std::size_t row = 0; row < strips.size(); row += 3) {
        a_third.push_back(strips[row]);
    }
    EXPECT_LT(pulsed(processor, a_third).miss(strips, 2550, 2600), 0.5);
    EXPECT_GT(pulsed(without).miss(strips, 1480, 1520), 3);

    EXPECT_TRUE(Trial(processor).found() == Trial(without).found()) << "a frame with none is not touched";
    Trial track(processor);
    for (int const channel : std::span(strips).first(2 * strips.size() / 3)) {
        track.add_signal({channel}, bipolar(150 + 40 * (channel * 7 % 11), 1500));
    }
    EXPECT_LT(track.run().miss(strips, 1480, 1520), 0.1) << "a track across most strips at once";
}

} // namespace
} // namespace wirespeed::test::conditioning
