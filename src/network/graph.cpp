#include "network/graph.hpp"

#include "core/check.hpp"
#include "core/overloaded.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wirespeed {
namespace {

void check_weights(std::vector<float> const& weights, std::size_t expected)
{
    if (weights.size() != expected) {
        refuse("a layer has {} weights where {} belong", weights.size(), expected);
    }
    if (!std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); })) {
        refuse("a layer has weights that are NaN or infinite");
    }
}

int checked_channels(layer::Convolution const& convolution, int given)
{
    if (convolution.given_channels() != given) {
        refuse("a convolution takes {} channels, but is given {}", convolution.given_channels(), given);
    }
    for (auto const axis : {&Extent::height, &Extent::width}) {
        int const kernel = convolution.kernel.*axis;
        int const stride = convolution.stride.*axis;
        int const padding = convolution.padding.*axis;
        if (convolution.out_channels < 1 || stride < 1 || stride > 16 || padding < 0 || padding >= kernel) {
            refuse("a convolution with kernel {}, stride {} and padding {} is not supported", kernel, stride, padding);
        }
    }
    check_weights(convolution.weights, convolution.kernel.area() * convolution.in_channels * convolution.out_channels);
    check_weights(convolution.bias, convolution.out_channels);
    return convolution.out_channels;
}

int checked_channels(layer::Affine const& affine, int given)
{
    check_weights(affine.scale, given);
    check_weights(affine.shift, given);
    return given;
}

layer::Convolution transposed_convolution(layer::Convolution const& source)
{
    layer::Convolution result = source;
    result.kernel = source.kernel.swapped();
    result.stride = source.stride.swapped();
    result.padding = source.padding.swapped();
    for (int out = 0; out < source.out_channels; ++out) {
        for (int y = 0; y < source.kernel.height; ++y) {
            for (int x = 0; x < source.kernel.width; ++x) {
                std::copy_n(&source.weights[source.weight_index(out, y, x, 0)], source.in_channels,
                            &result.weights[result.weight_index(out, x, y, 0)]);
            }
        }
    }
    return result;
}

} // namespace

layer::Convolution layer::Convolution::from_planar(std::vector<std::int64_t> const& shape,
                                                   std::vector<float> const& planar, std::vector<float> bias)
{
    require(shape.size() == 4 && !planar.empty(), "a kernel that is not two-dimensional");
    Convolution result{.in_channels = static_cast<int>(shape[1]),
                       .out_channels = static_cast<int>(shape[0]),
                       .kernel = {static_cast<int>(shape[2]), static_cast<int>(shape[3])},
                       .weights = planar,
                       .bias = bias.empty() ? std::vector<float>(shape[0]) : std::move(bias)};
    std::size_t const taps = result.kernel.area();
    for (std::size_t index = 0; index < planar.size(); ++index) {
        std::size_t const in = index / taps % result.in_channels;
        std::size_t const out = index / taps / result.in_channels;
        result.weights[(out * taps + index % taps) * result.in_channels + in] = planar[index];
    }
    return result;
}

layer::Affine layer::Affine::normalising(Affine learnt, std::vector<float> const& mean,
                                         std::vector<float> const& variance, double epsilon)
{
    check_weights(mean, checked_channels(learnt, static_cast<int>(variance.size())));
    for (std::size_t channel = 0; channel < mean.size(); ++channel) {
        double const scale = learnt.scale[channel] / std::sqrt(variance[channel] + epsilon);
        learnt.scale[channel] = static_cast<float>(scale);
        learnt.shift[channel] = static_cast<float>(learnt.shift[channel] - scale * mean[channel]);
    }
    return learnt;
}

std::vector<int> Node::sources() const
{
    bool const borrows_size =
        std::holds_alternative<layer::Resample>(layer) || std::holds_alternative<layer::PadToMatch>(layer);
    return borrows_size ? std::vector{inputs.front()} : inputs;
}

Extent result_extent(Node const& node, std::vector<Extent> const& earlier)
{
    Extent const first = earlier[node.inputs.front()];
    Extent const last = earlier[node.inputs.back()];
    if (first.area() == 0) {
        return {};
    }
    auto const convolved = [&](layer::Convolution const& c) {
        auto const along = [&](int Extent::*axis) {
            return std::max(first.*axis + 2 * c.padding.*axis - c.kernel.*axis + c.stride.*axis, 0) / c.stride.*axis;
        };
        return Extent{along(&Extent::height), along(&Extent::width)};
    };
    auto const resampled = [&](layer::Resample const& resample) {
        if (resample.kind == Resampling::max_pool) {
            return Extent{first.height / 2, first.width / 2};
        }
        return node.inputs.size() == 2 ? last : Extent{2 * first.height, 2 * first.width};
    };
    auto const spread = [&](layer::DepthToSpace const& d) {
        return Extent{d.block * first.height, d.block * first.width};
    };
    auto const padded = [&](layer::PadToMatch const&) { return last; };
    auto const unchanged = [&](auto const&) {
        return std::ranges::all_of(node.inputs, [&](int input) { return earlier[input] == first; }) ? first : Extent();
    };
    return std::visit(Overloaded{convolved, resampled, spread, padded,
                                 [](layer::GlobalMean const&) {
                                     return Extent{1, 1};
                                 },
                                 unchanged},
                      node.layer);
}

Graph::Graph(int input_channels) : nodes_{{layer::Input{input_channels}, {}, input_channels}} {}

int Graph::add(Layer layer, std::vector<int> inputs)
{
    int const given = nodes_.at(inputs.at(0)).channels;
    auto const joined = [&](layer::Join const&) {
        int channels = 0;
        for (int const input : inputs) {
            channels += nodes_.at(input).channels;
        }
        return channels;
    };
    auto const paired = [&] {
        if (nodes_.at(inputs.at(1)).channels != given) {
            refuse("images of {} and {} channels are added or multiplied", given, nodes_[inputs[1]].channels);
        }
        return given;
    };
    auto const spread = [&](layer::DepthToSpace const& depth) {
        if (depth.block < 1 || depth.block > 16 || given != depth.block * depth.block) {
            refuse("DepthToSpace must make one channel, but has blocks of {} and {} channels", depth.block, given);
        }
        return 1;
    };
    int const channels = std::visit(
        Overloaded{[&](layer::Convolution const& convolution) { return checked_channels(convolution, given); },
                   [&](layer::Affine const& affine) { return checked_channels(affine, given); },
                   [&](layer::ImageNorm const& norm) { return checked_channels(norm.learnt, given); }, joined,
                   [&](layer::Add const&) { return paired(); }, [&](layer::Multiply const&) { return paired(); },
                   spread, [&](auto const&) { return given; }},
        layer);
    nodes_.push_back({std::move(layer), std::move(inputs), channels});
    return static_cast<int>(nodes_.size()) - 1;
}

Graph Graph::ending_at(int result) const
{
    if (!std::holds_alternative<layer::Sigmoid>(nodes_[result].layer)) {
        refuse("the network does not end in a sigmoid, so its result is not a probability");
    }
    if (nodes_[result].channels != 1) {
        refuse("the network's result has {} channels, not one", nodes_[result].channels);
    }
    std::vector<bool> needed(result + 1);
    needed[result] = true;
    for (int node = result; node > 0; --node) {
        for (int const input : nodes_[node].inputs) {
            needed[input] = needed[input] || needed[node];
            bool const before_sigmoid =
                node == result && std::holds_alternative<layer::DepthToSpace>(nodes_[input].layer);
            if (needed[node] && !before_sigmoid &&
                (std::holds_alternative<layer::Sigmoid>(nodes_[input].layer) ||
                 std::holds_alternative<layer::DepthToSpace>(nodes_[input].layer))) {
                refuse("a sigmoid, or a DepthToSpace before it, is supported only at the end of the network");
            }
        }
    }
    Graph kept(input_channels());
    std::vector<int> renumbered(result + 1);
    for (int node = 1; node <= result; ++node) {
        if (needed[node]) {
            renumbered[node] = static_cast<int>(kept.nodes_.size());
            for (int& input : kept.nodes_.emplace_back(nodes_[node]).inputs) {
                input = renumbered[input];
            }
        }
    }
    return kept;
}

Graph Graph::transposed() const
{
    Graph result = *this;
    for (Node& node : result.nodes_) {
        if (auto* const convolution = std::get_if<layer::Convolution>(&node.layer)) {
            *convolution = transposed_convolution(*convolution);
        } else if (auto* const depth = std::get_if<layer::DepthToSpace>(&node.layer)) {
            depth->by_columns = !depth->by_columns;
        }
    }
    return result;
}

std::optional<std::vector<Extent>> Graph::extents(Extent image) const
{
    std::vector<Extent> result = {image};
    for (std::size_t node = 1; node < nodes_.size(); ++node) {
        if (result.emplace_back(result_extent(nodes_[node], result)).area() == 0) {
            return std::nullopt;
        }
    }
    return result;
}

Extent Graph::fitting_extent(Extent least) const
{
    auto const fits = [&](Extent image) {
        auto const found = extents(image);
        return found && found->back() == image;
    };
    // The axes are independent, so each is sought with the other at a size that suits any usual depth of pooling.
    constexpr int ample = 3 * 5 * 256;
    Extent image = least;
    while (image.height < least.height + ample && !fits({image.height, ample})) {
        ++image.height;
    }
    while (image.width < least.width + ample && !fits({ample, image.width})) {
        ++image.width;
    }
    if (!fits(image)) {
        refuse("the network's result never has the size of its input");
    }
    return image;
}

bool Graph::normalises_per_image() const
{
    return std::ranges::any_of(nodes_, [](Node const& n) { return std::holds_alternative<layer::ImageNorm>(n.layer); });
}

bool Graph::sees_whole_image() const
{
    return normalises_per_image() || std::ranges::any_of(nodes_, [](Node const& n) {
               return std::holds_alternative<layer::GlobalMean>(n.layer);
           });
}

double Graph::multiply_adds(Extent image) const
{
    std::vector<Extent> const sizes = extents(image).value();
    double count = 0;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        if (auto const* const convolution = std::get_if<layer::Convolution>(&nodes_[node].layer)) {
            count += static_cast<double>(convolution->weights.size() * sizes[node].area());
        }
    }
    return count;
}

} // namespace wirespeed
