#include "core/units.hpp"
#include "detector/channels.hpp"
#include "detector/description.hpp"
#include "detector/response.hpp"
#include "io/file.hpp"
#include "steps/preset.hpp"
#include "support/support.hpp"

#include <numeric>

namespace wirespeed::test {
namespace {

class UserDescription : public testing::Test {
  protected:
    Description read(std::string const& text) const
    {
        write_file(folder_ / "mine.jsonnet", text);
        return read_description(folder_ / "mine.jsonnet");
    }

    auto reading_pdhd_with(std::string const& changes) const
    {
        return [=, this] { check_presets(read("(import 'pdhd.jsonnet') + " + changes)); };
    }

    TemporaryFolder folder_;
};

TEST_F(UserDescription, ExtendsAShippedOne)
{
    Description const low_gain = read("(import 'pdhd.jsonnet') { electronics+: { gain_mv_per_fc: 7.8 } }");
    EXPECT_DOUBLE_EQ(low_gain.usual.electronics.gain, 7.8 * units::millivolt / units::femtocoulomb);
}

TEST_F(UserDescription, MayBePlainJsonFromWindows)
{
    std::string const json = read_description("pdhd").json;
    EXPECT_EQ(read("\xEF\xBB\xBF" + json + "\r\n").json, json);
}

TEST_F(UserDescription, GivesOneAnodeItsOwnSettings)
{
    Description const mixed = read(R"((import 'pdhd.jsonnet') {
        anodes: { '2': { field_response: 'fitted.json', presets: { spng: { W: { threshold: { factor: 2 } } } } } } })");
    EXPECT_EQ(std::get<std::string>(mixed.anode(2).field_response), "fitted.json");
    EXPECT_EQ(read_preset(mixed.anode(2), "spng").planes[2].threshold.factor, 2);
    EXPECT_EQ(read_preset(mixed.anode(2), "spng").planes[0].threshold.factor, 3);
    EXPECT_EQ(read_preset(mixed.anode(1), "spng").planes[2].threshold.factor, 5);
}

TEST_F(UserDescription, IsRefusedWithTheKeyAtFault)
{
    std::map<std::string, std::string> const causes = {
        {"{ wirez: 1 }", "mine.jsonnet: unknown key \"wirez\""},
        {"{ presets+: { spng+: { U+: { threshold+: { factr: 3 } } } } }", "\"factr\" in presets.spng.U.threshold"},
        {"{ anodes: { '0': { electronics: { gain: 1 } } } }", "\"gain\" in anodes.0.electronics"},
        {"{ anodes: { first: {} } }", "anode idents, not \"first\""},
        {"{ electronics+: { adc_bits: 13.5 } }", "electronics.adc_bits must be a whole number"},
        {"{ electronics+: { tick_ns: '500' } }", "electronics.tick_ns must be a number"},
        {"{ electronics+: { shaping_us: null } }", "electronics.shaping_us is missing"},
        {"{ presets+: { spng+: { tight_rebin: 'max' } } }", "one of mean, maximum, spectral"},
        {"{ groups: [[1, 2], [3, 2]] }", "a channel that no group has named before"},
        {"{ groups: 'streams' }", "unless there is a channel_map"},
        {"{ electronics+: { response: 'table.json' } }", "electronics.gain_mv_per_fc must be null"},
        {"{ anodes: { '0': { electronics: { tick_ns: 400 } } } }", "give recorded_tick_ns"},
        {"{ wires: { file: 'wires.json', copies: [] } }", "wires.copies must be one or more"},
        {"{ simulation+: { up: 'z' } }", "simulation.up must be one of x, y"},
        {"{ groups: [1, 2] }", "groups[0] must be a list"},
        {"{ calibration: [{ gain: 2 }] }", "calibration[0].channels is missing"},
        {"{ calibration: [{ channels: [1], gain: 0 }] }", "calibration[0].gain must be"},
        {"{ calibration: [{ channels: [1], shaping_us: 2200 }] }", "calibration[0].shaping_us must be"},
        {"{ calibration: [{ channels: [1], delay_ns: 1 }] }", "\"delay_ns\" in calibration[0]"},
        {"{ electronics+: { rc_ms: [0] } }", "electronics.rc_ms[0] must be"},
        {"{ electronics+: { rc_ms: { X: [1] } } }", "\"X\" in electronics.rc_ms"},
        {"{ electronics+: { noise+: { rms_electrons: [500] } } }", "three numbers, for U, V and W"},
        {"{ electronics+: { noise+: { share_without_wire: 2 } } }", "noise.share_without_wire must be"},
        {"{ presets+: { best+: { baseline: 'mean' } } }", "one of median, tracked"},
        {"{ presets+: { best+: { line_removal: { search_above: 1 } } } }", "line_removal.search_above must be"},
        {"{ presets+: { best+: { line_removal+: { listed_khz: [0] } } } }", "line_removal.listed_khz[0] must be"},
        {"{ name: 'a', name: 'b' }", "duplicate field"},
        {"{ name: }", "mine.jsonnet:1:"},
    };
    for (auto const& [changes, cause] : causes) {
        EXPECT_THAT(reading_pdhd_with(changes), is_refused_with(cause)) << changes;
    }
    EXPECT_THAT([] { read_description("pdhdd"); }, is_refused_with("neither a file nor one of"));
}

TEST_F(UserDescription, NamesADataFileThatIsMissingOrWrong)
{
    auto const load = [&] { Detector(read("(import 'pdhd.jsonnet') { wires: 'my-wires.json' }")); };
    EXPECT_THAT(load, is_refused_with("my-wires.json is neither in the working directory nor on WIRECELL_PATH"));
    write_file(folder_ / "my-wires.json", R"({"FieldResponse": {}})");
    EXPECT_THAT(load, is_refused_with("my-wires.json: it is not a wires file"));
}

TEST_F(UserDescription, OverrulesACalibrationKeyByKey)
{
    Description const mine = read(R"((import 'pdhd.jsonnet') {
        calibration: [{ channels: [1, 2], gain: 0.5, shaping_us: 1.1 }, { channels: [2], gain: 2 }] })");
    EXPECT_EQ(mine.calibration.at(1).gain, 0.5);
    EXPECT_EQ(mine.calibration.at(2).gain, 2);
    EXPECT_DOUBLE_EQ(mine.calibration.at(2).shaping, 1100);
}

TEST_F(UserDescription, TakesAPulseFromATable)
{
    auto const load = [&](std::string const& table, std::string const& more = "") {
        write_file(folder_ / "table.json", table);
        return Detector(read("(import 'builtin.jsonnet') { electronics+: { response: 'table.json', gain_mv_per_fc: "
                             "null, shaping_us: null, postgain: 2 }, " +
                             more + "}"))
            .description()
            .usual.electronics;
    };
    std::string const sound = R"({"times": [0, 1000, 30000], "amplitudes": [0, 1e-12, 5e-13]})";
    Electronics const chip = load(sound);
    EXPECT_DOUBLE_EQ(chip.gain, 2e-12);
    EXPECT_DOUBLE_EQ(chip.response(250), 0.5e-12);
    EXPECT_DOUBLE_EQ(chip.response(15500), 1.5e-12) << "it is not cut off where the formula is";
    EXPECT_EQ(chip.response(30001), 0);
    EXPECT_EQ(chip.response(-1), 0);
    EXPECT_THAT([&] { load(R"({"times": [0, 2, 1], "amplitudes": [0, 1, 0]})"); },
                is_refused_with("table.json: it needs two or more times that ascend"));
    EXPECT_THAT([&] { load(R"({"times": [0, 1], "amplitudes": [0, -1]})"); }, is_refused_with("must be positive"));
    EXPECT_THAT([&] { load("{}"); }, is_refused_with("not an electronics response file"));
    EXPECT_THAT([&] { load(sound, "calibration: [{ channels: [3], shaping_us: 1 }]"); },
                is_refused_with("channel 3 cannot have a shaping time"));
}

TEST(ToyDescription, RefusesChannelsThatItLacks)
{
    for (std::string const changes : {"{ groups: [[1, 220]] }", "{ calibration: [{ channels: [220] }] }"}) {
        EXPECT_THAT([&] { Detector(toy_description(changes)); }, is_refused_with("channel 220")) << changes;
    }
}

TEST(NoiseGroups, AreThoseListedForTheAnode)
{
    Detector const toy(toy_description("{ groups: [[7, 115, 3], [112]] }"));
    EXPECT_EQ(noise_groups(toy, 0), (std::vector<std::vector<int>>{{toy.locate(7).row, toy.locate(3).row}}));
    EXPECT_EQ(noise_groups(toy, 1), (std::vector<std::vector<int>>{{toy.locate(115).row}, {toy.locate(112).row}}));
}

TEST(Electronics, PeaksAtItsGain)
{
    Electronics const electronics = read_description("pdhd").usual.electronics;
    std::vector<double> const samples = electronics.sampled_response(10, 1000);
    EXPECT_NEAR(std::ranges::max(samples) / electronics.gain, 1, 2e-3);
}

TEST(StripResponse, DoesNotDependOnTheFieldResponsesPeriod)
{
    FieldResponse const& coarse = toy_detector().field_response(0);
    FieldResponse fine = coarse;
    fine.period /= 2;
    for (PathResponse& path : fine.planes[2].paths) {
        std::vector<double> doubled;
        for (double const current : path.current) {
            doubled.insert(doubled.end(), 2, current);
        }
        path.current = doubled;
    }
    auto const area = [](FieldResponse const& field) {
        Matrix<double> const response = strip_response(field, 2, toy_detector().description().usual.electronics, false);
        return std::reduce(response[0].begin(), response[0].end());
    };
    EXPECT_NEAR(area(fine) / area(coarse), 1, 1e-4);
}

} // namespace
} // namespace wirespeed::test
