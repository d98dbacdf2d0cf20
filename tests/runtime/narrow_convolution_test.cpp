#include "runtime/cpu/network.hpp"
#include "steps/toy_models.hpp"
#include "support/slow_network.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <random>

namespace wirespeed::test {
namespace {

/// With one sample in `sparseness` that is not zero.
Planes random_image(int channels, Extent extent, unsigned sparseness)
{
    std::mt19937 random(sparseness);
    Planes image(channels, Matrix<double>(extent.height, extent.width));
    for (Matrix<double>& channel : image) {
        std::ranges::generate(channel.flat(), [&] {
            return random() % sparseness == 0 ? std::uniform_real_distribution(-2.F, 2.F)(random) : 0;
        });
    }
    return image;
}

Matrix<double> probabilities(cpu::Network const& network, Planes const& image)
{
    Matrix<double> result(image[0].rows(), image[0].columns());
    cpu::NetworkMemory memory;
    Threads threads;
    auto const schedule = network.prepare({result.rows(), result.columns()}, memory);
    Matrix<float> line(static_cast<int>(image.size()), result.columns());
    for (int row = 0; row < result.rows(); ++row) {
        for (int channel = 0; channel < line.rows(); ++channel) {
            std::ranges::copy(image[channel][row], line[channel].begin());
        }
        network.put_row(*schedule, memory, row, line.view());
    }
    network.run(*schedule, memory, threads);
    for (int row = 0; row < result.rows(); ++row) {
        network.get_logits(*schedule, memory, row, line[0]);
        std::ranges::transform(line[0], result[row].begin(), [](double logit) { return 1 / (1 + std::exp(-logit)); });
    }
    return result;
}

/// A device takes only the best instructions that its processor has, so the others are tried here.
class NarrowConvolutions : public testing::TestWithParam<cpu::Instructions> {};

TEST_P(NarrowConvolutions, MatchTheSlowNetworkOnDenseAndSparseImages)
{
    if (!cpu::is_supported(GetParam())) {
        GTEST_SKIP() << "this processor lacks the instructions";
    }
    auto const model = std::make_shared<Model const>(toy_model("plain"));
    Program const program = lower(model->graph, {});
    ASSERT_TRUE(std::ranges::all_of(
        program.steps, [&](auto const& step) { return cpu::NarrowConvolution::suits(program, step, GetParam()); }));
    cpu::Network const network(model, {GetParam()});
    for (Extent const extent : {Extent{4, 4}, Extent{8, 100}, Extent{12, 452}}) {
        for (unsigned const sparseness : {1, 50}) {
            Planes const image = random_image(model->graph.input_channels(), extent, sparseness);
            EXPECT_LT(relative_error(probabilities(network, image), evaluate_slowly(model->graph, image)),
                      GetParam() == cpu::Instructions::avx512_bfloat ? 1e-2 : 2e-6)
                << extent.width << " wide, one in " << sparseness;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, NarrowConvolutions,
                         testing::Values(cpu::Instructions::avx2, cpu::Instructions::avx512,
                                         cpu::Instructions::avx512_bfloat));

} // namespace
} // namespace wirespeed::test
