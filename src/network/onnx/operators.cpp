#include "network/onnx/operators.hpp"

#include "core/check.hpp"

#include <algorithm>
#include <utility>

namespace wirespeed::onnx_file {
namespace {

int sigmoid(Translation& node, Attributes& /*attributes*/)
{
    return node.add(layer::Sigmoid(), {node.image(0)});
}

int activate(Translation& node, Attributes& /*attributes*/)
{
    return node.add(node.proto().op_type() == "Relu" ? Activation::relu() : Activation::hard_swish(), {node.image(0)});
}

int hard_sigmoid(Translation& node, Attributes& attributes)
{
    return node.add(Activation{0, 1, attributes.real("alpha", 0.2F), attributes.real("beta", 0.5F)}, {node.image(0)});
}

int clip(Translation& node, Attributes& /*attributes*/)
{
    auto const limit = [&](int position, float otherwise) {
        return node.constant(position).values.empty() ? otherwise : node.constant(position).values.front();
    };
    return node.add(Activation{limit(1, -Activation::endless), limit(2, Activation::endless)}, {node.image(0)});
}

int average(Translation& node, Attributes& attributes)
{
    if (node.proto().op_type() == "ReduceMean") {
        std::vector<float> const listed = node.constant(1).values;
        std::set<int> axes;
        for (int const axis : attributes.integers("axes", std::vector<int>(listed.begin(), listed.end()))) {
            axes.insert(axis < 0 ? axis + 4 : axis);
        }
        attributes.take("noop_with_empty_axes");
        require(axes == std::set{2, 3} && attributes.integer("keepdims", 1) == 1,
                "a mean other than over the two image axes, which it keeps,");
    }
    return node.add(layer::GlobalMean(), {node.image(0)});
}

int with_constant(Translation& node, int given, Tensor const& operand)
{
    auto const channels = static_cast<std::size_t>(node.channels(given));
    std::size_t const count = operand.values.size();
    require(count == 1 || (count == channels && operand.shape.size() >= 3 &&
                           operand.shape.end()[-3] == std::ssize(operand.values)),
            "a constant that is not one number, or one for each channel,");
    std::string const& type = node.proto().op_type();
    layer::Affine affine{std::vector(channels, 1.F), std::vector(channels, 0.F)};
    for (std::size_t channel = 0; channel < channels; ++channel) {
        float const value = operand.values[channel % count];
        if (type == "Mul" || type == "Div") {
            affine.scale[channel] = type == "Mul" ? value : 1 / value;
        } else {
            affine.shift[channel] = type == "Add" ? value : -value;
        }
    }
    return node.add(std::move(affine), {given});
}

int arithmetic(Translation& node, Attributes& /*attributes*/)
{
    std::string const& type = node.proto().op_type();
    bool const commutes = type == "Add" || type == "Mul";
    if (!commutes || !node.is_image(0) || !node.is_image(1)) {
        int const position = commutes && !node.is_image(0) ? 1 : 0;
        return with_constant(node, node.image(position), node.constant(1 - position));
    }
    std::vector pair = {node.image(0), node.image(1)};
    if (node.is_global(pair[0])) {
        std::swap(pair[0], pair[1]);
    }
    if (node.is_global(pair[1]) && !node.is_global(pair[0])) {
        pair[1] = node.add(layer::Resample{Resampling::nearest}, {pair[1], pair[0]});
    }
    return node.add(type == "Add" ? Layer(layer::Add()) : layer::Multiply(), pair);
}

int join(Translation& node, Attributes& attributes)
{
    require((attributes.integer("axis", 0) + 4) % 4 == 1, "joining along an axis other than the channels");
    std::vector<int> parts = {node.image(0)};
    for (int position = 1; position < node.proto().input_size(); ++position) {
        parts.push_back(node.image(position));
    }
    return node.add(layer::Join(), parts);
}

Extent padding(Attributes& attributes)
{
    std::string const automatic = attributes.text("auto_pad", "NOTSET");
    require(automatic == "NOTSET" || automatic == "VALID", "auto_pad " + automatic);
    require(attributes.pair("dilations", {1, 1}) == Extent{1, 1}, "dilation");
    std::vector<int> const pads = attributes.integers("pads", {0, 0, 0, 0});
    require(pads.size() == 4 && pads[0] == pads[2] && pads[1] == pads[3], "padding that differs between two sides");
    return {pads[0], pads[1]};
}

int convolve(Translation& node, Attributes& attributes)
{
    Tensor const weight = node.constant(1);

    attributes.take("kernel_shape");
    layer::Convolution convolution =
        layer::Convolution::from_planar(weight.shape, weight.values, node.constant(2).values);
    int const groups = attributes.integer("group", 1);
    convolution.is_depthwise = groups > 1;
    require(groups == 1 || (groups == convolution.out_channels && convolution.in_channels == 1),
            "a convolution in groups of more than one channel");
    convolution.stride = attributes.pair("strides", {1, 1});
    convolution.padding = padding(attributes);
    return node.add(std::move(convolution), {node.image(0)});
}

int image_norm(Translation& node, Attributes& attributes)
{
    return node.add(
        layer::ImageNorm{{node.constant(1).values, node.constant(2).values}, attributes.real("epsilon", 1e-5F)},
        {node.image(0)});
}

int batch_norm(Translation& node, Attributes& attributes)
{
    attributes.take("momentum");
    if (attributes.integer("training_mode", 0) != 0 || node.proto().output_size() > 1) {
        return image_norm(node, attributes);
    }
    return node.add(layer::Affine::normalising({node.constant(1).values, node.constant(2).values},
                                               node.constant(3).values, node.constant(4).values,
                                               attributes.real("epsilon", 1e-5F)),
                    {node.image(0)});
}

int pool(Translation& node, Attributes& attributes)
{
    attributes.take("storage_order"); // of the indices, which nothing here can read
    require(attributes.pair("kernel_shape", {}) == Extent{2, 2} && attributes.pair("strides", {1, 1}) == Extent{2, 2} &&
                padding(attributes) == Extent() && attributes.integer("ceil_mode", 0) == 0,
            "pooling other than 2 x 2, with stride 2 and rounding down,");
    return node.add(layer::Resample{Resampling::max_pool}, {node.image(0)});
}

int spread(Translation& node, Attributes& attributes)
{
    attributes.take("mode"); // both are the same for one channel
    return node.add(layer::DepthToSpace{attributes.integer("blocksize", 0)}, {node.image(0)});
}

Resampling resampling(Attributes& attributes, bool doubles)
{
    for (char const* const unused : {"cubic_coeff_a", "exclude_outside", "extrapolation_value", "antialias"}) {
        attributes.take(unused); // these do not act when enlarging linearly
    }
    require(attributes.text("keep_aspect_ratio_policy", "stretch") == "stretch", "keeping the aspect ratio");
    std::string const mode = attributes.text("mode", "nearest");
    std::string const grid = attributes.text("coordinate_transformation_mode", "half_pixel");
    std::string const rounding = attributes.text("nearest_mode", "round_prefer_floor");
    bool const centred = grid == "half_pixel" || grid == "pytorch_half_pixel";
    if (mode == "linear" && (centred || grid == "align_corners")) {
        return centred ? Resampling::bilinear : Resampling::bilinear_corners;
    }
    bool const repeats_pixels =
        doubles && (centred ? rounding.starts_with("round") : grid == "asymmetric" && rounding == "round_prefer_floor");
    require(mode == "nearest" && (repeats_pixels || (grid == "asymmetric" && rounding == "floor")),
            fmt::format("the mode {} with {} and {}", mode, grid, rounding));
    return Resampling::nearest;
}

int resize(Translation& node, Attributes& attributes)
{
    if (std::vector<float> const scales = node.constant(2).values; !scales.empty()) {
        require(scales == std::vector<float>{1, 1, 2, 2}, "a scale factor other than 2");
        return node.add(layer::Resample{resampling(attributes, true)}, {node.image(0)});
    }
    Probed const sizes = node.probed(3);
    auto const wanted = [&](int probe) {
        std::vector<int> const size = at_probe(sizes, probe).whole_numbers();
        require(size.size() == 4, "enlarging without four scales or sizes");
        return Extent{size[2], size[3]};
    };
    int const probes = static_cast<int>(sizes.size());
    require(probes > 1 || node.has_fixed_size(), "enlarging an image of any size to a fixed one");
    bool doubles = true;
    for (int probe = 0; probe < probes; ++probe) {
        Extent const given = node.extents(probe)[node.image(0)];
        doubles = doubles && (given.area() == 0 || wanted(probe) == Extent{2 * given.height, 2 * given.width});
    }
    Extent const given = node.extents(0)[node.image(0)];
    require(probes > 1 || (wanted(0).height >= given.height && wanted(0).width >= given.width), "shrinking");
    bool const matches = !doubles || (probes == 1 && std::ranges::count(node.extents(0), wanted(0)) > 0);
    return node.add(layer::Resample{resampling(attributes, doubles)},
                    matches ? std::vector{node.image(0), node.image_of_size(wanted, 0, probes)}
                            : std::vector{node.image(0)});
}

/// The lines that it adds to each axis.
/// \param pads  before each axis, then after each
Extent added_by(std::vector<int> const& pads)
{
    require(pads.size() == 8 && pads[0] == 0 && pads[1] == 0 && pads[4] == 0 && pads[5] == 0,
            "padding of other than the two image axes");
    auto const is_centred = [&](int axis) { return pads[axis + 4] == pads[axis] || pads[axis + 4] == pads[axis] + 1; };
    require(is_centred(2) && is_centred(3), "padding that is not centred, with an odd line last,");
    return {pads[2] + pads[6], pads[3] + pads[7]};
}

int pad(Translation& node, Attributes& attributes)
{
    Probed const pads = node.probed(1);
    require(attributes.text("mode", "constant") == "constant" &&
                std::ranges::count(node.constant(2).values, 0.F) == std::ssize(node.constant(2).values),
            "padding with other than zeros");
    require(node.input(3).empty(), "padding of named axes");
    auto const unpadded = [&](int probe) { return node.extents(probe)[node.image(0)]; };
    auto const added = [&](int probe) { return added_by(at_probe(pads, probe).whole_numbers()); };
    auto const padded = [&](int probe) {
        return Extent{unpadded(probe).height + added(probe).height, unpadded(probe).width + added(probe).width};
    };
    if (pads.size() > 1 || node.has_fixed_size()) {
        return node.add(layer::PadToMatch(),
                        {node.image(0), node.image_of_size(padded, 0, static_cast<int>(pads.size()))});
    }
    // Tracing has frozen it at one size, where it makes up for a line that pooling dropped.
    require(std::max(added(0).height, added(0).width) <= 1, "a fixed padding of more than a line");
    return added(0) == Extent() ? node.image(0)
                                : node.add(layer::PadToMatch(),
                                           {node.image(0), node.image_of_size(unpadded, even_probe, even_probe + 1)});
}

} // namespace

int add_operator(Translation& node, Attributes& attributes)
{
    static std::map<std::string, int (*)(Translation&, Attributes&)> const operators = {
        {"Add", arithmetic},
        {"BatchNormalization", batch_norm},
        {"Clip", clip},
        {"Concat", join},
        {"Conv", convolve},
        {"DepthToSpace", spread},
        {"Div", arithmetic},
        {"GlobalAveragePool", average},
        {"HardSigmoid", hard_sigmoid},
        {"HardSwish", activate},
        {"InstanceNormalization", image_norm},
        {"MaxPool", pool},
        {"Mul", arithmetic},
        {"Pad", pad},
        {"ReduceMean", average},
        {"Relu", activate},
        {"Resize", resize},
        {"Sigmoid", sigmoid},
        {"Sub", arithmetic},
    };
    require(operators.contains(node.proto().op_type()), "this operator");
    return operators.at(node.proto().op_type())(node, attributes);
}

} // namespace wirespeed::onnx_file
