#include "core/units.hpp"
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
