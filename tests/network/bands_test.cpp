#include "network/schedule.hpp"
#include "runtime/cpu/network.hpp"
#include "steps/toy_models.hpp"
#include "support/support.hpp"

namespace wirespeed::test {
namespace {

/// By the CPU's network, from an image whose pixels depend on their place alone.
Matrix<float> logits_of(Model const& model, Extent image, std::vector<Schedule> const& bands)
{
    cpu::Network const network(std::make_shared<Model const>(model));
    Threads threads;
    Matrix<float> logits(image.height, image.width);
    for (Schedule const& band : bands) {
        cpu::NetworkMemory memory{Buffer(sizeof(float) * band.arena_size)};
        auto* const arena = memory.arena.as<float>();
        std::size_t const skipped =
            static_cast<std::size_t>(band.first_row) * band.input.extent.width * band.input.channels;
        for (std::size_t index = 0; index < band.input.extent.area() * band.input.channels; ++index) {
            arena[band.input.offset + index] = static_cast<float>(std::sin(skipped + index));
        }
        network.run(band, memory, threads);
        for (int row = band.rows.first; row < band.rows.end; ++row) {
            for (int slice = 0; slice < image.width; ++slice) {
                logits[row][slice] = arena[band.logits.at(row - band.first_row, slice)];
            }
        }
    }
    return logits;
}

class Bands : public testing::TestWithParam<std::string> {};

TEST_P(Bands, GiveWhatTheWholeImageGives)
{
    Model const model = toy_model(GetParam());
    Program const program = lower(model.graph, {});
    for (Extent const image : {Extent{800, 21}, Extent{777, 36}}) {
        Schedule const whole(model.graph, program, image);
        Matrix<float> const expected = logits_of(model, image, {whole});
        for (std::size_t const most : {whole.arena_size * 3 / 4, std::size_t(0)}) {
            std::vector<Schedule> const bands = schedule_in_bands(model.graph, program, image, most);
            EXPECT_LE(arena_size(bands), whole.arena_size * 3 / 4);
            EXPECT_TRUE(logits_of(model, image, bands) == expected) << bands.size() << " bands of " << image.height;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, Bands,
                         testing::Values("paper-running", "toolkit-running", "resized-to-match", "residual"));

TEST(Schedule, BandsAreNotMadeForANetworkThatLooksAtTheWholeImage)
{
    Graph const graph = toy_model("paper-per-image").graph;
    EXPECT_EQ(schedule_in_bands(graph, lower(graph, {}), {800, 32}, 0).size(), 1);
}

} // namespace

} // namespace wirespeed::test
