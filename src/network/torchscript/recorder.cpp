#include "network/torchscript/recorder.hpp"

#include <algorithm>
#include <utility>

namespace wirespeed::torchscript {
namespace {

bool same(std::valarray<double> const& a, std::valarray<double> const& b)
{
    return std::ranges::equal(a, b);
}

/// An option for both axes: one number, a list of one or two, or nothing.
Extent pair_of(Value const& given, Extent otherwise)
{
    if (given.is<Number>()) {
        return {given.integer(), given.integer()};
    }
    return given.is_none() || given.list().empty() ? otherwise
                                                   : Extent{given.item(0).integer(), given.item(-1).integer()};
}

bool is_set(Value const& flag)
{
    return !flag.is_none() && flag.flag();
}

std::vector<float> values_or(Value const& tensor, int count, float otherwise)
{
    return tensor.is_none() ? std::vector(count, otherwise) : tensor.tensor().values;
}

} // namespace

// Each axis meets every remainder modulo 64, so each level of pooling meets both odd and even sizes.
Recorder::Recorder(int input_channels) : graph_(input_channels)
{
    for (int probe = 0; probe < static_cast<int>(probe_count); ++probe) {
        extents_.push_back({{1024 + probe, 2048 + 37 * probe}});
    }
}

Value Recorder::apply(Call const& call)
{
    bool const is_torch = call.function.starts_with("torch.") || call.function.starts_with("functional.");
    std::string const name = is_torch ? call.function.substr(call.function.find('.') + 1) : "";
    bool const is_in_place = name.ends_with('_') || (name == "relu" && is_set(call(1, "inplace")));
    Value result = record(name.substr(0, name.find_last_not_of('_') + 1), call);
    if (is_in_place) {
        *call(0).image().node = *result.image().node;
        return call(0);
    }
    return result;
}

Value Recorder::record(std::string const& name, Call const& call)
{
    static std::map<std::string, Value (Recorder::*)(Call const&)> const methods = {
        {"conv2d", &Recorder::convolve},
        {"_convolution", &Recorder::convolve},
        {"batch_norm", &Recorder::normalise},
        {"interpolate", &Recorder::interpolate},
        {"max_pool2d", &Recorder::pool},
        {"_max_pool2d", &Recorder::pool},
        {"pad", &Recorder::pad},
        {"constant_pad_nd", &Recorder::pad},
        {"cat", &Recorder::join},
        {"add", &Recorder::sum}};
    if (auto const method = methods.find(name); method != methods.end()) {
        return (this->*method->second)(call);
    }
    if (name == "size") {
        return size(call);
    }
    if (name == "dim") {
        return {Number::constant(4, true)};
    }
    if (name == "relu" || name == "sigmoid") {
        return add(name == "relu" ? Layer(Activation::relu()) : Layer(layer::Sigmoid()), {call(0)});
    }
    if (name == "upsample_bilinear2d") {
        return enlarge(call(0), call(2).flag() ? Resampling::bilinear_corners : Resampling::bilinear, call(1), call(3));
    }
    if (name == "upsample_nearest2d") {
        return enlarge(call(0), Resampling::nearest, call(1), call(2));
    }
    require(name == "dropout" || name == "feature_dropout", "this operator");
    require(!is_set(call(2)), "dropout in training mode");
    return call(0);
}

Value Recorder::add(Layer layer, List const& images)
{
    std::vector<int> inputs;
    for (Value const& image : images) {
        inputs.push_back(*image.image().node);
    }
    int const node = graph_.add(std::move(layer), std::move(inputs));
    for (std::vector<Extent>& extents : extents_) {
        extents.push_back(result_extent(graph_.nodes()[node], extents));
    }
    return {Image{std::make_shared<int>(node)}};
}

Value Recorder::size(Call const& call) const
{
    int const node = *call(0).image().node;
    Value const shape = Value::of({{Number::constant(1, true)},
                                   {Number::constant(graph_.nodes()[node].channels, true)},
                                   {length(node, &Extent::height)},
                                   {length(node, &Extent::width)}});
    return call(1).is_none() ? shape : shape.item(call(1).integer());
}

Value Recorder::convolve(Call const& call)
{
    bool const is_internal = call.function == "torch._convolution";
    Value const stored = call(1);
    Tensor const& weight = stored.tensor();
    Value const groups = call(is_internal ? 8 : 6, "groups");
    require(!is_internal || !call(6).flag(), "a transposed convolution");
    require(pair_of(call(5, "dilation"), {1, 1}) == Extent{1, 1}, "dilation");
    require(groups.is_none() || groups.integer() == 1, "a convolution in groups");

    auto convolution = layer::Convolution::from_planar(weight.shape, weight.values, values_or(call(2, "bias"), 0, 0));
    convolution.stride = pair_of(call(3, "stride"), {1, 1});
    convolution.padding = pair_of(call(4, "padding"), {});
    return add(std::move(convolution), {call(0)});
}

Value Recorder::normalise(Call const& call)
{
    bool const is_functional = call.function.starts_with("functional.");
    std::size_t const learnt_at = is_functional ? 3 : 1;
    std::size_t const running_at = is_functional ? 1 : 3;
    int const channels = graph_.nodes()[*call(0).image().node].channels;
    layer::Affine learnt{values_or(call(learnt_at), channels, 1), values_or(call(learnt_at + 1), channels, 0)};
    double const epsilon = call(7, "eps").constant();
    if (call(5, "training").flag()) { // in a batch of one, the batch's statistics are the image's
        return add(layer::ImageNorm{std::move(learnt), static_cast<float>(epsilon)}, {call(0)});
    }
    return add(layer::Affine::normalising(std::move(learnt), call(running_at).tensor().values,
                                          call(running_at + 1).tensor().values, epsilon),
               {call(0)});
}

Value Recorder::pool(Call const& call)
{
    constexpr Extent two{2, 2};
    require(pair_of(call(1), {}) == two && pair_of(call(2, "stride"), two) == two &&
                pair_of(call(3, "padding"), {}) == Extent() && pair_of(call(4, "dilation"), {1, 1}) == Extent{1, 1} &&
                !is_set(call(5, "ceil_mode")),
            "pooling other than 2 x 2, with stride 2 and rounding down,");
    return add(layer::Resample{Resampling::max_pool}, {call(0)});
}

Value Recorder::enlarge(Value const& image, Resampling kind, Value const& size, Value const& factor)
{
    if (!factor.is_none()) {
        for (Value const& along_axis : factor.is<Number>() ? List{factor} : factor.list()) {
            require(along_axis.constant() == 2, "a scale factor other than 2");
        }
    }
    if (size.is_none()) {
        require(!factor.is_none(), "enlarging without a size or a factor");
        return add(layer::Resample{kind}, {image});
    }
    std::valarray const height = size.item(0).number().at_probes;
    std::valarray const width = size.item(1).number().at_probes;
    int const node = *image.image().node;
    if (same(height, 2.0 * length(node, &Extent::height).at_probes) &&
        same(width, 2.0 * length(node, &Extent::width).at_probes)) {
        return add(layer::Resample{kind}, {image});
    }
    std::optional<Value> const match = image_of_size(height, width);
    require(match.has_value(), "a size that is fixed, or neither double nor that of an earlier image,");
    return add(layer::Resample{kind}, {image, match.value()});
}

Value Recorder::interpolate(Call const& call)
{
    std::string const mode = call(3, "mode").is_none() ? "nearest" : call(3, "mode").text();
    require(mode == "nearest" || mode == "bilinear", fmt::format("the mode \"{}\"", mode));
    require(!is_set(call(6, "antialias")), "antialiasing");
    Resampling const smooth = is_set(call(4, "align_corners")) ? Resampling::bilinear_corners : Resampling::bilinear;
    return enlarge(call(0), mode == "nearest" ? Resampling::nearest : smooth, call(1, "size"), call(2, "scale_factor"));
}

Value Recorder::pad(Call const& call)
{
    bool const has_mode = call.function.ends_with(".pad");
    Value const fill = call(has_mode ? 3 : 2, "value");
    require(!has_mode || call(2, "mode").is_none() || call(2, "mode").text() == "constant",
            "padding that is not constant");
    require(fill.is_none() || fill.constant() == 0, "padding with other than zeros");
    require(call(1).list().size() == 4, "padding of other than the two image axes");

    int const node = *call(0).image().node;
    auto const padded = [&](int Extent::*axis, int first) -> std::valarray<double> {
        std::valarray const before = call(1).item(first).number().at_probes;
        std::valarray const after = call(1).item(first + 1).number().at_probes;
        std::valarray<double> const excess = after - before;
        require(excess.min() >= 0 && excess.max() <= 1, "padding that is not centred, with an odd line last,");
        return length(node, axis).at_probes + before + after;
    };
    std::optional<Value> const match = image_of_size(padded(&Extent::height, 2), padded(&Extent::width, 0));
    return match ? add(layer::PadToMatch(), {call(0), *match}) : frozen_pad(call);
}

// Tracing has frozen it at one size, where it makes up for a line that pooling dropped. No pooling drops one at the
// first probe, so there the image has the size of the one that it is to match.
Value Recorder::frozen_pad(Call const& call)
{
    for (int side = 0; side < 4; ++side) {
        std::valarray const lines = call(1).item(side).number().at_probes;
        require(lines.min() == lines.max() && lines.min() >= 0 && lines.max() <= side % 2,
                "padding to other than the size of an earlier image");
    }
    std::vector<Extent> const& even = extents_.front();
    auto const match = static_cast<int>(std::ranges::find(even, even[*call(0).image().node]) - even.begin());
    require(match != *call(0).image().node, "padding to other than the size of an earlier image");
    return add(layer::PadToMatch(), {call(0), {Image{std::make_shared<int>(match)}}});
}

Value Recorder::join(Call const& call)
{
    require(!call(1, "dim").is_none() && (call(1, "dim").integer() + 4) % 4 == 1 && !call(0).list().empty(),
            "joining along an axis other than the channels");
    return add(layer::Join(), call(0).list());
}

Value Recorder::sum(Call const& call)
{
    require(call(0).is<Image>() && call(1).is<Image>() &&
                (call(2, "alpha").is_none() || call(2, "alpha").constant() == 1),
            "adding anything but two images");
    return add(layer::Add(), {call(0), call(1)});
}

Number Recorder::length(int node, int Extent::*axis) const
{
    Number length = Number::constant(0, true);
    for (std::size_t probe = 0; probe < probe_count; ++probe) {
        length.at_probes[probe] = extents_[probe][node].*axis;
    }
    return length;
}

std::optional<Value> Recorder::image_of_size(std::valarray<double> const& height,
                                             std::valarray<double> const& width) const
{
    for (int node = 0; node < std::ssize(graph_.nodes()); ++node) {
        if (same(height, length(node, &Extent::height).at_probes) &&
            same(width, length(node, &Extent::width).at_probes)) {
            return Value{Image{std::make_shared<int>(node)}};
        }
    }
    return std::nullopt;
}

void Recorder::count_step()
{
    constexpr int most_steps = 200'000;
    if (++steps_ > most_steps) {
        refuse("its code takes more than the limit of {} steps", most_steps);
    }
}

} // namespace wirespeed::torchscript
