#include "steps/toy_models.hpp"

#include "support/support.hpp"

#include <algorithm>
#include <random>

namespace wirespeed::test {
namespace {

class Builder {
  public:
    explicit Builder(int inputs) : graph_(inputs) {}

    int add(Layer layer, std::vector<int> inputs) { return graph_.add(std::move(layer), std::move(inputs)); }
    int relu(int input) { return add(Activation::relu(), {input}); }
    int resample(Resampling kind, std::vector<int> inputs) { return add(layer::Resample{kind}, std::move(inputs)); }
    int affine(int input) { return add(learnt(input), {input}); }
    int normalise(int input) { return add(layer::ImageNorm{learnt(input), 1e-5F}, {input}); }

    int convolve(int input, int channels, Extent kernel = {3, 3}, Extent stride = {1, 1})
    {
        int const given = graph_.nodes()[input].channels;
        std::size_t const fan_in = kernel.area() * given;
        float const range = std::sqrt(5.F / static_cast<float>(fan_in));
        return add(layer::Convolution{given,
                                      channels,
                                      kernel,
                                      stride,
                                      {(kernel.height - 1) / 2, (kernel.width - 1) / 2},
                                      random(fan_in * channels, -range, range),
                                      random(channels, -0.2F, 0.2F)},
                   {input});
    }

    int depthwise(int input, Extent kernel, Extent stride)
    {
        int const channels = graph_.nodes()[input].channels;
        return add(layer::Convolution{1,
                                      channels,
                                      kernel,
                                      stride,
                                      {kernel.height / 2, kernel.width / 2},
                                      random(kernel.area() * channels, -0.6F, 0.6F),
                                      random(channels, -0.2F, 0.2F),
                                      true},
                   {input});
    }

    Graph finish(int logits) { return graph_.ending_at(add(layer::Sigmoid(), {logits})); }

  private:
    std::vector<float> random(std::size_t count, float least, float most)
    {
        std::vector<float> values(count);
        std::ranges::generate(values, [&] { return std::uniform_real_distribution(least, most)(random_); });
        return values;
    }

    layer::Affine learnt(int input)
    {
        int const channels = graph_.nodes()[input].channels;
        return {random(channels, 0.5F, 1.5F), random(channels, -0.3F, 0.3F)};
    }

    Graph graph_;
    std::mt19937 random_{7};
};

std::vector<NetworkInput> mixed_inputs()
{
    return {{"loose", Rebin::mean, 0.0005F}, {"wiener", Rebin::maximum, 0.001F}, {"tight"}, {"mp2", {}, 0.5F}, {"mp3"}};
}

/// Strides, sums, and a head that spreads its channels. It needs its image padded.
Model residual()
{
    Builder net(5);
    int const fine = net.relu(net.convolve(0, 16, {4, 4}, {2, 2}));
    int const coarse = net.relu(net.affine(net.convolve(fine, 32, {3, 3}, {2, 2})));
    int const block = net.relu(net.add(layer::Add(), {coarse, net.convolve(coarse, 32)}));
    int const enlarged = net.resample(Resampling::nearest, {net.convolve(block, 16, {1, 1})});
    int const merged = net.relu(net.add(layer::Add(), {net.convolve(fine, 16), enlarged}));
    return {net.finish(net.add(layer::DepthToSpace{2}, {net.convolve(merged, 4)})).transposed(), {mixed_inputs()}, 0.4};
}

/// All that cannot be fused: shared results, layers in odd orders, joins of odd widths, more than eight inputs.
Model tangled()
{
    Builder net(10);
    int const first = net.convolve(net.affine(0), 5, {1, 3});
    int const joined = net.add(layer::Join(), {net.relu(first), first, 0});
    int const normal = net.relu(net.normalise(net.affine(joined)));
    int const pooled = net.resample(Resampling::max_pool, {net.resample(Resampling::max_pool, {joined})});
    int const back = net.resample(Resampling::bilinear, {net.relu(pooled), 0});
    int const doubled = net.resample(Resampling::bilinear_corners, {net.convolve(normal, 20, {5, 1}, {2, 2})});
    int const cropped = net.add(layer::PadToMatch(), {doubled, 0});
    int const sum = net.affine(net.add(layer::Add(), {net.add(layer::Add(), {back, cropped}), joined}));
    std::vector<NetworkInput> inputs = mixed_inputs();
    std::ranges::copy(mixed_inputs(), std::back_inserter(inputs));
    inputs[8] = {"gauss", Rebin::spectral, 0.0002F};
    return {net.finish(net.convolve(net.add(layer::Add(), {sum, sum}), 1)), {inputs}, 0.5};
}

/// Every width of the GPU's narrow kernel, and a layer with more sources than it reads.
Model narrow()
{
    Builder net(5);
    int const half = net.relu(net.convolve(net.relu(net.convolve(0, 40, {1, 7})), 24, {3, 3}, {2, 2}));
    int const wide = net.relu(net.convolve(net.relu(net.convolve(half, 64)), 64));
    int const small = net.convolve(wide, 8, {1, 1});
    int const joined = net.convolve(net.add(layer::Join(), {small, half, small, half, small}), 56);
    return {net.finish(net.convolve(net.resample(Resampling::nearest, {joined, 0}), 1)), {mixed_inputs()}, 0.5};
}

/// Every variant of the GPU's narrow kernel, on inputs of every number of octets that it lays out differently.
Model tiled()
{
    Builder net(5);
    int image = 0;
    for (int const channels : {8, 16, 24}) {
        image = net.relu(net.convolve(net.relu(net.convolve(image, channels)), channels, {5, 1}));
        for (int const size : {3, 4, 1}) {
            int const halved = net.relu(net.convolve(image, channels, {size, size}, {2, 2}));
            image = net.add(layer::Add(), {net.affine(image), net.resample(Resampling::nearest, {halved, 0})});
        }
    }
    return {net.finish(net.convolve(net.relu(net.convolve(image, 48, {1, 1})), 1)), {mixed_inputs()}, 0.5};
}

/// Every shape of the CPU's narrow convolution, with sums across levels.
Model plain()
{
    Builder net(8);
    int const half = net.relu(net.convolve(0, 16, {3, 3}, {2, 2}));
    int const quarter = net.relu(net.convolve(half, 32, {3, 3}, {2, 2}));
    int const deep = net.convolve(net.relu(net.convolve(net.relu(net.convolve(quarter, 64)), 64, {1, 7})), 16, {1, 1});
    int const own = net.convolve(half, 16);
    int const sum = net.relu(net.add(layer::Add(), {own, net.resample(Resampling::nearest, {deep, half})}));
    std::vector<NetworkInput> inputs = mixed_inputs();
    std::copy_n(mixed_inputs().begin(), 3, std::back_inserter(inputs));
    return {net.finish(net.add(layer::DepthToSpace{2}, {net.convolve(sum, 4)})), {inputs}, 0.5};
}

/// MobileNetV3's parts: depthwise layers, its two activations after each kind of step, and squeeze-and-excitation.
Model mobile()
{
    Builder net(5);
    Activation const hard_sigmoid{0, 1, 1.F / 6, 0.5F};
    int const stem = net.add(Activation::hard_swish(), {net.convolve(0, 12, {3, 3}, {2, 2})});
    int const expanded = net.add(Activation::hard_swish(), {net.convolve(stem, 72, {1, 1})});
    int const spatial = net.add(Activation::hard_swish(), {net.affine(net.depthwise(expanded, {5, 3}, {2, 2}))});
    int const squeezed = net.relu(net.convolve(net.add(layer::GlobalMean(), {spatial}), 20, {1, 1}));
    int const gates =
        net.resample(Resampling::nearest, {net.add(hard_sigmoid, {net.convolve(squeezed, 72, {1, 1})}), spatial});
    int const narrowed = net.convolve(net.add(layer::Multiply(), {spatial, gates}), 12, {1, 1});
    int const enlarged = net.resample(Resampling::bilinear, {narrowed, stem});
    int const sum = net.add(layer::Add(), {stem, net.depthwise(enlarged, {3, 3}, {1, 1})});
    int const gated = net.add(layer::Multiply(), {sum, net.add(hard_sigmoid, {sum})});
    return {net.finish(net.convolve(net.resample(Resampling::bilinear, {gated, 0}), 1)), {mixed_inputs()}, 0.5};
}

/// More channels than one block of threads takes.
Model wide()
{
    Builder net(5);
    int const features = net.relu(net.normalise(net.convolve(0, 264, {1, 1})));
    int const smooth = net.resample(Resampling::bilinear, {net.resample(Resampling::max_pool, {features}), features});
    return {net.finish(net.convolve(smooth, 1)), {mixed_inputs()}, 0.6};
}

/// Inputs that are relative to the plane's noise, each row's noise, and the masks. Its two layers have the shapes that
/// a GPU merges with the way in and the way out.
Model gauged()
{
    Builder net(7);
    std::vector<NetworkInput> const inputs = {
        {.stage = "loose", .scale = 0.5F, .is_relative = true},
        {.stage = "gauss", .rebin = Rebin::maximum, .scale = 0.25F, .is_relative = true},
        {.stage = "wiener", .scale = 0.001F},
        {.stage = "loose", .scale = 0.7F, .is_relative = true, .is_noise = true},
        {.stage = "wiener", .scale = 0.002F, .is_noise = true},
        {.stage = "masked", .scale = 2},
        {.stage = "mp3"}};
    int const stem = net.relu(net.convolve(0, 16, {4, 4}, {2, 2}));
    return {net.finish(net.add(layer::DepthToSpace{2}, {net.convolve(stem, 4)})), {inputs}, 0.5};
}

/// With a refinement of random weights. Its first input is the slices that that starts from.
Model refined()
{
    Builder net(4);
    NetworkUse use{{{.stage = "gauss", .scale = 0.002F},
                    {.stage = "loose", .scale = 0.5F, .is_relative = true},
                    {.stage = "masked"},
                    {.stage = "mp2"}}};
    std::mt19937 random(1);
    use.refinement.resize(3457);
    std::ranges::generate(use.refinement, [&] { return std::uniform_real_distribution(-0.4F, 0.4F)(random); });
    use.most_correction = 3;
    return {net.finish(net.convolve(net.relu(net.convolve(0, 8)), 1)), use, 0.5};
}

} // namespace

Model toy_model(std::string const& name)
{
    std::map<std::string, Model (*)()> const built = {{"residual", residual}, {"tangled", tangled}, {"wide", wide},
                                                      {"plain", plain},       {"narrow", narrow},   {"mobile", mobile},
                                                      {"gauged", gauged},     {"refined", refined}, {"tiled", tiled}};
    return built.contains(name) ? built.at(name)() : read_model(test_file("network/models/" + name + ".ts"));
}

} // namespace wirespeed::test
