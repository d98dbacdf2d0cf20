#include "core/arena.hpp"
#include "network/model.hpp"
#include "network/schedule.hpp"
#include "runtime/layout.hpp"
#include "steps/chain.hpp"
#include "steps/toy_models.hpp"
#include "support/support.hpp"

#include <rapidcheck/gtest.h>

namespace wirespeed::test {
namespace {

RC_GTEST_PROP(Arena, BuffersThatCoexistNeverOverlap, (std::vector<std::array<std::uint8_t, 3>> const& drawn))
{
    std::vector<Lifetime> buffers;
    buffers.reserve(drawn.size());
    for (auto const& [size, first, duration] : drawn) {
        buffers.push_back({size, first % 16, first % 16 + duration % 4});
    }
    ArenaLayout const layout = lay_out(buffers, 8);
    for (std::size_t a = 0; a < buffers.size(); ++a) {
        RC_ASSERT(layout.offsets[a] % 8 == 0U);
        RC_ASSERT(layout.offsets[a] + buffers[a].size <= layout.size);
        for (std::size_t b = 0; b < a; ++b) {
            bool const coexist =
                buffers[a].first_step <= buffers[b].last_step && buffers[b].first_step <= buffers[a].last_step;
            bool const overlap = std::max(layout.offsets[a], layout.offsets[b]) <
                                 std::min(layout.offsets[a] + buffers[a].size, layout.offsets[b] + buffers[b].size);
            RC_ASSERT(!(coexist && overlap));
        }
    }
}

TEST(Arena, ReusesRoom)
{
    std::vector<Lifetime> const chain = {{64, 0, 1}, {64, 1, 2}, {64, 2, 3}, {64, 3, 4}};
    EXPECT_EQ(lay_out(chain, 64).size, 128U);
}

TEST(Program, AUNetIsItsConvolutionsAlone)
{
    Graph const graph = read_model(test_file("network/models/paper-running.ts")).graph;
    EXPECT_EQ(lower(graph, {}).steps.size(), 19U);
    EXPECT_EQ(lower(graph, {.gathers = [](auto const&...) { return Gathering::nothing; }}).steps.size(),
              19U + 4 + 4); // with pools and joins
}

TEST(Program, AddsAnEnlargedImageAsAConvolutionWritesIfThatCan)
{
    Graph const graph = toy_model("residual").graph;
    auto const steps = [&](Gathering gathering) {
        return lower(graph, {.gathers = [=](auto const&...) { return gathering; }}).steps.size();
    };
    EXPECT_EQ(steps(Gathering::all), 6U); // its convolutions
    EXPECT_EQ(steps(Gathering::addend), 6U);
    EXPECT_EQ(steps(Gathering::nothing), 6U + 2); // with the enlarging and the adding
}

TEST(Schedule, PadsOnlyImagesThatDoNotFit)
{
    Graph const graph = read_model(test_file("network/models/paper-running.ts")).graph;
    Program const program = lower(graph, {});
    EXPECT_EQ(Schedule(graph, program, {800, 1499}).input.extent, (Extent{800, 1499}));
    EXPECT_EQ(Schedule(graph, program, {800, 3}).input.extent, (Extent{800, 16}));
}

TEST(Plan, RefusesAModelThatNeedsAMissingFilter)
{
    auto anode = std::make_shared<AnodePlan>(toy_detector(), 0, "spng", NetworkUse{.inputs = {{"loose"}}});
    anode->preset.planes[2].rois = RoiSource::network;
    EXPECT_THAT([&] { make_chain(Plan(anode, 400)); },
                is_refused_with("the filter \"loose\", which the preset does not have for plane W"));
}

TEST(AnodePlan, HasAShapeThatIgnoresPlaceAndChannels)
{
    AnodePlan const first(toy_detector(), 0, "robust", {});
    EXPECT_EQ(first.shape, AnodePlan(toy_detector(), 1, "robust", {}).shape);
    EXPECT_NE(first.shape, AnodePlan(toy_detector(), 0, "plain", {}).shape);
}

/// It only names arrays.
class NamingStep final : public Step {
  public:
    explicit NamingStep(Arrays named) : Step("naming"), named_(std::move(named)) {}

    Arrays arrays(FrameShape const& /*shape*/) const override { return named_; }
    void run(cpu::Frame& /*frame*/) const override {}
    void record(gpu::Recorder& /*gpu*/) const override {}

  private:
    Arrays named_;
};

TEST(Layout, FollowsFromWhatTheStepsName)
{
    Array<float> const a("a", 0, 64, 64);
    Array<float> const b("b", 0, 64, 64);
    Array<float> const c("c", 0, 64, 64);
    Chain chain{};
    chain.add<NamingStep>(Step::Arrays{{}, {a}});
    chain.add<NamingStep>(Step::Arrays{{a}, {b}});
    chain.add<NamingStep>(Step::Arrays{{b}, {c}});
    FrameShape const shape({}, {}, false);
    Layout const layout(chain, shape);
    EXPECT_EQ(layout.bytes(), 2 * a.bytes);
    EXPECT_EQ(layout.offset(c), layout.offset(a));
    EXPECT_THROW(layout.offset(a, 2), std::logic_error);

    chain.add<NamingStep>(Step::Arrays{{Array<float>("unwritten", 0, 1, 1)}, {}});
    EXPECT_THROW(Layout(chain, shape), std::logic_error);
}

TEST(Layout, KeepsTheBranchesOfAForkApart)
{
    auto const array = [](std::string_view name, int branch) { return Array<float>(name, branch, 64, 64); };
    Chain chain{};
    chain.add<NamingStep>(Step::Arrays{{}, {array("before", 0)}});
    chain.add_for_each(std::array{0, 1}, [&](int branch) {
        chain.add<NamingStep>(Step::Arrays{{branch == 0 ? array("before", 0) : Array<float>("nothing", 0, 0, 0)},
                                           {array("first", branch)}});
        chain.add<NamingStep>(Step::Arrays{{}, {array("second", branch)}});
    });
    FrameShape const shape({}, {}, false);
    EXPECT_EQ(Layout(chain, shape).bytes(), 2 * array("any", 0).bytes);

    Layout const forked(chain, shape, {}, {}, 0, true);
    EXPECT_EQ(forked.bytes(), 3 * array("any", 0).bytes);
    EXPECT_EQ(forked.offset(array("first", 1)), forked.offset(array("second", 1)));
    EXPECT_NE(forked.offset(array("first", 1)), forked.offset(array("before", 0)));
    EXPECT_NE(forked.offset(array("first", 1)), forked.offset(array("second", 0)));
    EXPECT_EQ(forked.strand(0), Strand());
    EXPECT_EQ(forked.strand(4).branch, 1);
}

using PdhdPlan = ReferenceTest;

TEST_F(PdhdPlan, PadsAsSpngDoes)
{
    auto const anode = std::make_shared<AnodePlan const>(Detector(read_description("pdhd")), 0, "spng", NetworkUse());
    for (auto const& [ticks, length] : {std::pair(6000, 6300), {2560, 2880}, {3000, 3360}, {8000, 8400}}) {
        EXPECT_EQ(anode->padded_length(ticks), length);
    }
    Plan const plan(anode, 6300);
    EXPECT_EQ(PlanePlan(plan, 0).padded_rows, 800);
    EXPECT_EQ(PlanePlan(plan, 2).padded_rows, 2 * 500);
}

} // namespace
} // namespace wirespeed::test
