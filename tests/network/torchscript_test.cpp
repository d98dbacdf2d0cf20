#include "io/archive.hpp"
#include "io/file.hpp"
#include "network/model.hpp"
#include "support/slow_network.hpp"
#include "support/support.hpp"

#include <random>

namespace wirespeed::test {
namespace {

std::filesystem::path model_file(std::string const& name)
{
    return test_file("network/models/" + name);
}

Matrix<double> transposed(Matrix<double> const& values)
{
    Matrix<double> result(values.columns(), values.rows());
    for (int row = 0; row < values.rows(); ++row) {
        for (int column = 0; column < values.columns(); ++column) {
            result[column][row] = values[row][column];
        }
    }
    return result;
}

/// As [row][slice], whereas PyTorch was given [slice][row].
Planes test_image()
{
    NpyArray const image(read_file(model_file("image.npy")));
    Planes planes;
    for (int channel = 0; channel < image.shape()[0]; ++channel) {
        Matrix<double> plane(static_cast<int>(image.shape()[1]), static_cast<int>(image.shape()[2]));
        std::copy_n(&image.elements<float>()[channel * plane.flat().size()], plane.flat().size(), plane.flat().begin());
        planes.push_back(transposed(plane));
    }
    return planes;
}

/// Copies a model, passing each member through `change`; an empty result drops the member.
void rewrite(std::string const& name, std::filesystem::path const& target,
             std::function<std::string(std::string const& name, std::string content)> const& change)
{
    auto const reader = open_archive(model_file(name));
    auto const writer = create_archive(target);
    while (std::optional<Member> const member = reader->next()) {
        if (std::string const text = change(member->name, std::string(as_text(member->load().bytes())));
            !text.empty()) {
            writer->append(writer->pack(member->name, Buffer::copy_of(bytes_of(text))));
        }
    }
    writer->commit();
}

class TracedModel : public testing::TestWithParam<std::string> {};

TEST_P(TracedModel, GivesWhatPyTorchGave)
{
    Model const model = read_model(model_file(GetParam() + ".ts"));
    Matrix<double> const expected = transposed(as_matrix(NpyArray(read_file(model_file(GetParam() + ".npy")))));
    ASSERT_GT(std::ranges::max(expected.flat()) - std::ranges::min(expected.flat()), 0.05);
    EXPECT_LT(relative_error(evaluate_slowly(model.graph, test_image()), expected), 5e-6);
    EXPECT_EQ(model.graph.normalises_per_image(), GetParam().ends_with("per-image"));
}

INSTANTIATE_TEST_SUITE_P(Each, TracedModel,
                         testing::Values("paper-running", "paper-per-image", "paper-frozen", "old-paper-per-image",
                                         "toolkit-running", "toolkit-per-image", "toolkit-scripted",
                                         "toolkit-scripted-per-image", "resized-to-match", "frozen-pads"));

TEST(TorchScript, RefusesOtherGraphsByName)
{
    std::map<std::string, std::string> const causes = {
        {"tanh", "torch.tanh: this operator is not supported"},
        {"logits", "does not end in a sigmoid"},
        {"dilated", "torch._convolution: dilation is not supported"},
        {"shifted", "torch.pad: padding that is not centred"},
        {"six-inputs", "takes 6 channels, but is given 3"},
    };
    for (auto const& entry : causes) {
        auto const read = [&] { read_model(model_file("refused-" + entry.first + ".ts")); };
        EXPECT_THAT(read, is_refused_with(entry.second));
        EXPECT_THAT(read, is_refused_with("refused-" + entry.first + ".ts: "));
    }
}

TEST(TorchScript, FollowsTheCodeAndNotTheNames)
{
    TemporaryFolder const folder;
    rewrite("paper-running.ts", folder / "leaky.zip", [](std::string const& /*name*/, std::string text) {
        std::size_t const at = text.find("torch.relu_(");
        return at == std::string::npos ? text : text.replace(at, 11, "torch.leaky_relu_");
    });
    EXPECT_THAT([&] { read_model(folder / "leaky.zip"); }, is_refused_with("torch.leaky_relu_"));
}

TEST(TorchScript, RefusesOtherFiles)
{
    TemporaryFolder const folder;
    rewrite("paper-running.ts", folder / "weights.zip",
            [](std::string const& name, std::string const& text) { return name.ends_with(".py") ? "" : text; });
    write_file(folder / "text.ts", "export const answer = 42;");
    EXPECT_THAT([&] { read_model(folder / "weights.zip"); }, is_refused_with("it is a checkpoint"));
    EXPECT_THAT([&] { read_model(folder / "text.ts"); }, is_refused_with("neither an ONNX nor a TorchScript file"));
    EXPECT_THAT([&] { read_model(folder / "absent.ts"); }, is_refused_with("absent.ts: cannot be opened"));
}

TEST(TorchScript, DamageIsRefusedOrHarmless)
{
    TemporaryFolder const folder;
    std::mt19937 random(3);
    int refused = 0;
    for (int trial = 0; trial < 400; ++trial) {
        rewrite("resized-to-match.ts", folder / "damaged.zip", [&](std::string const& name, std::string text) {
            if (name.ends_with(trial % 2 == 0 ? ".pkl" : ".py")) {
                text[random() % text.size()] =
                    trial % 4 < 2 ? static_cast<char>(random()) : text[random() % text.size()];
            }
            return text;
        });
        try {
            read_model(folder / "damaged.zip");
        } catch (InputError const&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 200);
}

} // namespace
} // namespace wirespeed::test
